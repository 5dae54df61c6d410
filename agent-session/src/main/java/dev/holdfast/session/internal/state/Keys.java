package dev.holdfast.session.internal.state;

/**
 * The keys of chunks. Those in lower case are the user's state; those in upper case are the
 * session's own books.
 */
public final class Keys {
  public static final String VALUE = "v:";
  public static final String LIST = "n:";
  public static final String MIGRATION = "m:";

  /** Which turns of a damaged parent may have had effects that left no record. */
  public static final String LOST_TURNS = "P:";

  /** How many records have filed old ids. */
  public static final String FILINGS = "G:";

  /** The sum of what models' answers have cost. */
  public static final String TOKENS = "K:";

  /** What the keys of the queue of requests, and of the queue of mail, start with. */
  public static final String QUEUED = "Q";

  public static final String MAIL = "M";

  private static final int MAX_ID_CHARS = 512;
  private static final String FILING = "F:";
  private static final String REQUEST = "R:";
  private static final String TURN = "T:";
  private static final String ACTION = "A:";
  private static final String CARRIED = "C:";
  private static final String TAKEN = "U:";

  private Keys() {}

  public static boolean isUsers(String key) {
    return Character.isLowerCase(key.charAt(0));
  }

  public static String element(String list, long index) {
    return "e" + index + ":" + list;
  }

  /** Holds the request's digest, and the record that has its outcome. */
  public static String request(String requestId) {
    return REQUEST + requestId;
  }

  /** Holds a request that the unfinished turn took from the queue, and has not answered. */
  public static String takenRequest(String requestId) {
    return "H:" + requestId;
  }

  /** Holds the record in which the turn ended. */
  public static String turn(long number) {
    return TURN + number;
  }

  /** Present once a signal or an operator's action with this id has been taken. */
  public static String action(String actionId) {
    return ACTION + actionId;
  }

  /** Says which record is the filing with this number, and what that may hold. */
  public static String filing(long number) {
    return FILING + number;
  }

  public static boolean isFiling(String key) {
    return key.startsWith(FILING);
  }

  /** Whether it is the key of a request or an action. */
  public static boolean isId(String key) {
    return key.startsWith(REQUEST) || key.startsWith(ACTION);
  }

  public static boolean isTurn(String key) {
    return key.startsWith(TURN);
  }

  public static String signalsReceived(String name) {
    return "I:" + name;
  }

  public static String signalsTaken(String name) {
    return "O:" + name;
  }

  public static String signal(String name, long index) {
    return "S" + index + ":" + name;
  }

  /** Holds the keys under which a damaged parent made the effect with this fingerprint. */
  public static String carried(String fingerprint) {
    return CARRIED + fingerprint;
  }

  /** Present once a fork has taken over the effect with this key. */
  public static String taken(String effectKey) {
    return TAKEN + effectKey;
  }

  /** Whether a fork inherits this chunk. */
  public static boolean isInherited(String key) {
    return isUsers(key)
        || key.startsWith(CARRIED)
        || key.startsWith(TAKEN)
        || key.equals(LOST_TURNS);
  }

  /** Gives {@code id}, if it can be part of a key. {@code what} names it in the error. */
  public static String checkId(String what, String id) {
    if (id.isEmpty() || id.length() > MAX_ID_CHARS) {
      throw new IllegalArgumentException(what + " has 1 to " + MAX_ID_CHARS + " characters");
    }
    return id;
  }
}

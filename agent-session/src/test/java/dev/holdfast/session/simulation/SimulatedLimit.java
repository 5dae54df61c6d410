package dev.holdfast.session.simulation;

import dev.holdfast.session.Limit;
import dev.holdfast.session.internal.limit.Ticket;
import java.util.ArrayList;
import java.util.List;

/** A limit of one call at once, over all processes. A crashed process's place comes back. */
final class SimulatedLimit {
  static final Limit LIMIT = Limit.atOnce("bank", 1);

  private final World world;
  private final List<Claim> line = new ArrayList<>();

  SimulatedLimit(World world) {
    this.world = world;
  }

  Ticket request(SimulatedProcess process, Runnable granted) {
    Claim claim = new Claim(process, granted);
    line.add(claim);
    return claim;
  }

  void crashed(SimulatedProcess process) {
    line.stream().filter(claim -> claim.process.equals(process)).toList().forEach(Claim::close);
  }

  private final class Claim implements Ticket {
    final SimulatedProcess process;
    final Runnable granted;

    Claim(SimulatedProcess process, Runnable granted) {
      this.process = process;
      this.granted = granted;
    }

    @Override
    public boolean isGranted() {
      return line.indexOf(this) == 0 || world.planted == PlantedFault.LIMIT_IGNORED;
    }

    @Override
    public void begin() {}

    @Override
    public void close() {
      boolean first = line.indexOf(this) == 0;
      line.remove(this);
      if (first && !line.isEmpty()) {
        line.get(0).granted.run();
      }
    }
  }
}

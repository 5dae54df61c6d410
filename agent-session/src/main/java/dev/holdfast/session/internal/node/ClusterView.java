package dev.holdfast.session.internal.node;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.pekko.cluster.ClusterEvent;
import org.apache.pekko.cluster.Member;
import org.apache.pekko.cluster.MemberStatus;
import org.apache.pekko.cluster.UniqueAddress;
import org.apache.pekko.cluster.typed.Cluster;

/**
 * The cluster as this node sees it.
 *
 * @param place where this node comes among the members that are up and reachable; -1 if it is not
 *     one
 */
record ClusterView(Set<UniqueAddress> members, int place) {
  static ClusterView of(Cluster cluster) {
    ClusterEvent.CurrentClusterState state = cluster.state();
    Set<UniqueAddress> members = new HashSet<>();
    List<UniqueAddress> able = new ArrayList<>();
    for (Member member : state.getMembers()) {
      members.add(member.uniqueAddress());
      if (member.status().equals(MemberStatus.up()) && !state.getUnreachable().contains(member)) {
        able.add(member.uniqueAddress());
      }
    }
    return new ClusterView(members, able.indexOf(cluster.selfMember().uniqueAddress()));
  }
}

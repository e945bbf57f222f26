// Follows the steady state back from its end, each time to whatever ended last.
#pragma once

#include "model/stored_bytes.h"
#include "replay/job_replay.h"

namespace accelkit::replay {

struct PathPiece {
  enum class Sort : uint8_t {
    kernel,
    copy,
    fill,
    graph,
    communication,
    host,
    batch,        // of a DataLoader's workers
    latency,      // before work starts
    unrecorded,   // work that was launched before the recording began
    unexplained,  // a delay that the replay leaves out
  };

  Sort sort;
  Interval time;
  LaneId thread;
  NameId name;  // These two are of the work, or of what was delayed. The host's time has neither.
  StackId stack;
};

// The last source of each of a rank's nodes. Beyond the memory budget, they go to disk.
class PathLinks {
 public:
  struct Link {
    Interval time;
    int64_t ready;
    int64_t unexplained;  // of the time from `ready` to the start
    NodeId source;
    PortId port;
    LaneId thread;
    NameId name;
    StackId stack;
    Role role;
    Kind kind;
    bool follows_host;  // Its source is `thread`, and `source` is that one's last wait.
  };

  void add(const NodeBatch& batch);

  [[nodiscard]] Link link(NodeId node) const;
  [[nodiscard]] NodeId node_of_port(PortId port) const { return port_nodes_[port]; }
  [[nodiscard]] NodeId node_of_mark(size_t mark) const { return mark_nodes_[2 * mark]; }

 private:
  std::vector<NodeId> firsts_;
  std::vector<std::shared_ptr<StoredBytes>> batches_;
  std::vector<NodeId> port_nodes_;
  std::vector<NodeId> mark_nodes_;
  mutable NodeId cached_first_ = 0;
  mutable std::vector<Link> cached_;
};

// A rank's unchanged replay, with what the critical path needs of its graph.
struct LinkedRank {
  explicit LinkedRank(const Graph& graph);

  PathLinks links;
  RankReplay replay;
  std::vector<LaneId> lanes;  // by thread
};

class CriticalPath {
 public:
  CriticalPath(std::vector<LinkedRank> ranks, bool shares_clock);

  [[nodiscard]] const JobReplay& job() const { return job_; }
  [[nodiscard]] std::span<const LaneId> lanes(size_t rank) const { return ranks_[rank].lanes; }

  // Calls visit(index of the rank, piece) from the end to the start. The job must not be empty.
  void walk(const std::function<void(uint32_t, const PathPiece&)>& visit) const;

 private:
  std::vector<LinkedRank> ranks_;  // Their replays have moved to the job.
  JobReplay job_;
};

}  // namespace accelkit::replay

#include "replay/critical_path.h"

#include <cstring>
#include <utility>

namespace accelkit::replay {
namespace {

using Link = PathLinks::Link;
using Sort = PathPiece::Sort;

Sort sort_of(const Link& link) {
  if (link.port != no_port) return Sort::communication;
  if (link.role == Role::batch) return Sort::batch;
  if (link.kind == Kind::kernel) return Sort::kernel;
  if (link.kind == Kind::graph) return Sort::graph;
  return link.kind == Kind::copy ? Sort::copy : Sort::fill;
}

// Returns, by rank and port, the entry that came last of those that the port waited for.
std::vector<std::vector<PortRef>> last_entries(const JobReplay& job) {
  const Partners& partners = job.partners();
  std::vector<std::vector<PortRef>> last(partners.ready.size());
  for (uint32_t rank = 0; rank < last.size(); ++rank) {
    for (PortId port = 0; port < partners.ready[rank].size(); ++port)
      last[rank].push_back({rank, port});
  }
  for (const auto& [exit, group, arrival] : partners.waits) {
    const int64_t entry = job.ranks()[exit.rank].outline.ports.list[exit.port].time.start;
    if (arrival == partners.ready[exit.rank][exit.port] && arrival > entry)
      last[exit.rank][exit.port] = partners.last_of_group[group];
  }
  return last;
}

std::vector<RankReplay> take_replays(std::span<LinkedRank> ranks) {
  std::vector<RankReplay> replays;
  for (LinkedRank& rank : ranks) replays.push_back(std::move(rank.replay));
  return replays;
}

}  // namespace

void PathLinks::add(const NodeBatch& batch) {
  if (batch.nodes.empty()) return;
  Column<std::byte> bytes(batch.nodes.size() * sizeof(Link));
  for (NodeId i = 0; i < batch.nodes.size(); ++i) {
    const Node& node = batch.nodes[i];
    const Edge& last = batch.edges[node.first_edge];
    const bool follows_host = last.lane < batch.host_lane_count;
    const Link link{node.time, node.ready,  last.slack,
                    last.node, node.port,   follows_host ? last.lane : node.thread,
                    node.name, node.stack,  node.role,
                    node.kind, follows_host};
    memcpy(&bytes[i * sizeof link], &link, sizeof link);
    if (node.port != no_port) port_nodes_.push_back(batch.first + i);
    if (node.role == Role::mark) mark_nodes_.push_back(batch.first + i);
  }
  firsts_.push_back(batch.first);
  batches_.push_back(std::make_shared<StoredBytes>(std::move(bytes)));
}

// The walk goes backwards, so a read takes some of the links before the one that is wanted.
Link PathLinks::link(NodeId node) const {
  constexpr NodeId links_in_a_read = 256;
  if (node < cached_first_ || node - cached_first_ >= cached_.size()) {
    const size_t batch = std::ranges::upper_bound(firsts_, node) - firsts_.begin() - 1;
    cached_.resize(std::min(links_in_a_read, node - firsts_[batch] + 1));
    cached_first_ = node + 1 - cached_.size();
    const size_t bytes = cached_.size() * sizeof(Link);
    memcpy(cached_.data(),
           batches_[batch]->read((cached_first_ - firsts_[batch]) * sizeof(Link), bytes), bytes);
  }
  return cached_[node - cached_first_];
}

LinkedRank::LinkedRank(const Graph& graph)
    : replay(replay_rank(graph, {}, [this](const NodeBatch& batch) { links.add(batch); })),
      lanes(graph.lanes().of_thread) {}

CriticalPath::CriticalPath(std::vector<LinkedRank> ranks, bool shares_clock)
    : ranks_(std::move(ranks)), job_(take_replays(ranks_), shares_clock) {}

void CriticalPath::walk(const std::function<void(uint32_t, const PathPiece&)>& visit) const {
  const JobReplay& job = job_;
  const std::vector<std::vector<PortRef>> last_entry = last_entries(job);
  uint32_t rank = 0;
  while (&job.ranks()[rank].outline != &job.slowest()) ++rank;
  // Ranks' steady states begin at slightly different times, so the path is cut by its length.
  int64_t left = job.slowest().marks[job.mark()].finish_time;
  const auto add = [&](Sort sort, Interval time, const Link& link) {
    time.start = std::max(time.start, time.end - left);
    if (time.length() <= 0) return;
    left -= time.length();
    const bool is_named = sort != Sort::host;
    visit(rank, {sort, time, link.thread, is_named ? link.name : 0, is_named ? link.stack : 0});
  };
  int64_t end = all_time.end;  // Kernels may overlap a little, and no time may count twice.
  size_t jumps_left = job.partners().waits.size();  // Wrongly inferred partners may form a cycle.
  for (NodeId node = ranks_[rank].links.node_of_mark(job.mark()); node != no_node && left > 0;) {
    Link link = ranks_[rank].links.link(node);
    if (link.port == no_port || link.time.length() == 0) {
      add(sort_of(link), {link.time.start, std::min(link.time.end, end)}, link);
    } else {
      add(Sort::communication,
          {job.partners().ready[rank][link.port], std::min(link.time.end, end)}, link);
      if (const PortRef entry = last_entry[rank][link.port];
          entry != PortRef{rank, link.port} && jumps_left > 0) {
        --jumps_left;
        rank = entry.rank;
        link = ranks_[rank].links.link(ranks_[rank].links.node_of_port(entry.port));
      }
    }
    const int64_t explained = link.time.start - link.unexplained;
    add(Sort::unexplained, {explained, link.time.start}, link);
    add(link.role == Role::wait ? Sort::unrecorded : Sort::latency, {link.ready, explained}, link);
    end = link.ready;
    node = link.source;
    if (!link.follows_host) continue;
    const int64_t resumed =
        node == no_node ? link.ready - left : ranks_[rank].links.link(node).time.end;
    add(Sort::host, {resumed, link.ready}, link);
    end = std::min(end, resumed);
  }
}

}  // namespace accelkit::replay

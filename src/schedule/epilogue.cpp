#include "schedule/epilogue.h"

#include <set>

namespace braze::schedule {

std::vector<Epilogue> find_epilogues(Graph& graph, const std::vector<std::vector<NodeId>>& users,
                                     const Target& target) {
  constexpr size_t kMostMembers = 32;
  std::vector<Epilogue> epilogues;
  std::vector<bool> is_taken(graph.size());
  // The last product comes first, since what the others made is in memory by the time it runs.
  for (NodeId id = graph.size() - 1; id >= 0; --id) {
    if (users[id].empty() || (graph[id].op != Op::Transform && !as_product({&graph, id}, target)))
      continue;
    Epilogue members;
    size_t closed = 0;
    for (std::set<NodeId> waiting{id}; !waiting.empty() && members.size() < kMostMembers;) {
      NodeId next = waiting.extract(waiting.begin()).value();
      if (next != id && (graph[next].op != Op::Map || is_taken[next])) break;
      members.push_back(next);
      if (waiting.empty()) closed = members.size();
      waiting.insert(users[next].begin(), users[next].end());
    }
    members.resize(closed);
    for (NodeId member : members) is_taken[member] = true;
    epilogues.push_back(std::move(members));
  }
  return epilogues;
}

}  // namespace braze::schedule

#include "codegen/offload/TaskGraph.h"
#include "ir/ExprPrinter.h"

#include <algorithm>

namespace lw {
namespace {

/// A task's commands, each identified by the time at which the host enqueues it.
struct Commands {
  isl::set times;
  /// The buffers that they use.
  std::set<const Buffer *> reads, writes;
  bool onHost = false;
};

/// The runtime drops what only a longer path implies.
constexpr int MaxPathLinks = 3;

using Edge = std::pair<size_t, size_t>;
/// From commands of the first task to commands of the second.
using Relations = std::map<Edge, isl::map>;

void unite(Relations &relations, Edge edge, const isl::map &pairs) {
  auto [at, fresh] = relations.emplace(edge, pairs);
  if (!fresh)
    at->second = at->second.unite(pairs).coalesce();
}

Relations compose(const Relations &first, const Relations &second) {
  Relations result;
  for (auto &[in, earlier] : first)
    for (auto out = second.lower_bound({in.second, 0});
         out != second.end() && out->first.first == in.second; ++out)
      unite(result, {in.first, out->first.second}, earlier.apply_range(out->second));
  return result;
}

/// Each link of an implying path spans less time than the edge, so an edge can go even if the links
/// go too.
Relations withoutImplied(const Relations &edges, size_t tasks) {
  // Most edges have a detour through one task, and finding one is much cheaper than finding all.
  Relations kept;
  for (auto &[edge, pairs] : edges) {
    bool implied = false;
    for (size_t back = 0; back < tasks && !implied; ++back) {
      size_t via = (edge.second + tasks - 1 - back) % tasks;
      auto first = edges.find({edge.first, via}), second = edges.find({via, edge.second});
      implied = first != edges.end() && second != edges.end() &&
                pairs.is_subset(first->second.apply_range(second->second));
    }
    if (!implied)
      kept.emplace(edge, pairs);
  }
  Relations paths = kept, longer;
  for (int links = 2; links <= MaxPathLinks; ++links) {
    paths = compose(paths, kept);
    for (auto &[edge, pairs] : paths)
      if (kept.contains(edge))
        unite(longer, edge, pairs);
  }
  std::erase_if(kept, [&](auto &edge) {
    return longer.contains(edge.first) && edge.second.is_subset(longer.at(edge.first));
  });
  return kept;
}

/// Whether the array has more uses than as the target of an assignment.
bool loadsFrom(const Codes &body, const Variable *array) {
  int loads = 0;
  walk(body, [&](const Code &code) {
    for (const ExprPtr &expr : {code.start, code.expr})
      walk(expr, [&](const ExprPtr &e) {
        loads +=
            (e->variable == array) - (e->op == Op::Assign && e->operands[0]->variable == array);
      });
  });
  return loads > 0;
}

class GraphBuilder {
public:
  GraphBuilder(const Model &model, const DeviceProgram &program) : model(model), program(program) {
    for (const Kernel &kernel : program.kernels)
      length = std::max(length, 2 * kernel.scope.loopVariables.size() + 2);
    std::vector<PlanPath> paths = pathsOf(program.legal.plan());
    for (const Kernel &kernel : program.kernels)
      addLaunches(kernel, paths[kernel.scope.units.begin()->first]);
    for (const Buffer &buffer : program.buffers) {
      if (!buffer.host || buffer.partOf)
        continue;
      if (buffer.sent)
        addTransfer(Task::Upload, buffer, -1).writes.insert(&buffer);
      if (buffer.returned)
        addTransfer(Task::Download, buffer, INT32_MAX).reads.insert(&buffer);
    }
  }

  std::vector<Task> build() {
    Relations edges;
    std::map<Edge, std::string> reasons;
    for (size_t from = 0; from < tasks.size(); ++from)
      for (size_t to = 0; to < tasks.size(); ++to) {
        isl::map before = precedes(commands[from].times.identity(), commands[to].times.identity());
        std::string reason = before.is_empty() ? "" : hazards(commands[from], commands[to]);
        if (reason.empty() && from == to && !commands[to].onHost && !before.is_empty())
          reason = "the previous launch";
        if (reason.empty() && commands[from].onHost && commands[to].onHost && !before.is_empty())
          reason = "the order of host statements";
        if (reason.empty())
          continue;
        edges.emplace(Edge(from, to), before.reverse().lexmax().reverse().coalesce());
        reasons[{from, to}] = reason;
      }
    for (auto &[edge, pairs] : withoutImplied(edges, tasks.size()))
      tasks[edge.second].waits.push_back({edge.first, reasons.at(edge)});
    return tasks;
  }

private:
  Commands &addTransfer(Task::Kind kind, const Buffer &buffer, int64_t position) {
    std::vector<isl::pw_aff> time(length, constant(0));
    time[0] = constant(position);
    tasks.push_back({kind, &buffer});
    return commands.emplace_back(
        Commands{image(tuple("once", {}), time).range().intersect_params(model.assumed())});
  }

  void addLaunches(const Kernel &kernel, const PlanPath &path) {
    std::vector<isl::pw_aff> time;
    for (auto at = path.begin(); *at != kernel.node; ++at) {
      if (const PlanNode &loop = **at; loop.isLoop())
        time.push_back(named(loop.header().variable.get()).scale(loop.header().falling ? -1 : 1));
      time.push_back(constant(at[1] - (*at)->children.data()));
    }
    time.push_back(constant(kernel.stage));
    time.resize(length, constant(0));
    isl::multi_id launch = tuple("launch", kernel.scope.loopVariables);
    isl::map when = image(launch, time);
    tasks.push_back({Task::Launch});
    Commands &own =
        commands.emplace_back(Commands{kernel.scope.known.unbind_params(launch).apply(when)});

    for (const Buffer &buffer : program.buffers) {
      const Buffer *whole =
          buffer.partOf ? &*std::ranges::find(program.buffers, buffer.partOf, &Buffer::device)
                        : &buffer;
      if (kernel.written.contains(buffer.device))
        own.writes.insert(whole);
      if (loadsFrom(kernel.body, buffer.device))
        own.reads.insert(whole);
    }
    own.onHost = kernel.node->isHostTask();
  }

  /// OpenCL leaves a writer of a buffer beside any other use of it undefined, whatever elements
  /// they touch.
  std::string hazards(const Commands &first, const Commands &second) const {
    std::vector<std::string> found;
    for (const Buffer &buffer : program.buffers) {
      bool wrote = first.writes.contains(&buffer), writes = second.writes.contains(&buffer);
      const char *kind = wrote && second.reads.contains(&buffer)   ? "flow"
                         : writes && first.reads.contains(&buffer) ? "anti"
                         : wrote && writes                         ? "output"
                                                                   : nullptr;
      if (kind)
        found.push_back(kind + (" on " + buffer.device->name));
    }
    return joined(found, ", ");
  }

  const Model &model;
  const DeviceProgram &program;
  /// Of a time vector.
  size_t length = 1;
  std::vector<Task> tasks;
  std::deque<Commands> commands;
};

} // namespace

std::vector<Task> buildTaskGraph(const Model &model, const DeviceProgram &program) {
  return GraphBuilder(model, program).build();
}

} // namespace lw

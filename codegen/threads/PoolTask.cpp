#include "codegen/threads/PoolTask.h"

#include <algorithm>

namespace lw {
namespace {

std::string argumentField(size_t at) {
  return "lw_argument" + std::to_string(at);
}

std::string countField(size_t at) {
  return "lw_count" + std::to_string(at);
}

} // namespace

PoolTask::PoolTask(std::string kernel, std::vector<Parameter> parameters, size_t dimensions,
                   std::string index)
    : kernel(std::move(kernel)), parameters(std::move(parameters)), dimensions(dimensions),
      index(std::move(index)) {}

bool PoolTask::hasWorkspace() const {
  return std::ranges::any_of(parameters, &Parameter::isPerThread);
}

Lines PoolTask::definitions() const {
  Lines fields, numbers, arguments;
  std::string rest = "lw_item";
  for (size_t at = 0; at < dimensions; ++at) {
    fields.push_back(index + " " + countField(at) + ";");
    numbers.push_back(at + 1 < dimensions ? rest + " % lw_job->" + countField(at) : rest);
    rest += " / lw_job->" + countField(at);
  }
  if (hasWorkspace())
    fields.push_back(index + " lw_own_bytes;");
  for (size_t at = 0; at < parameters.size(); ++at) {
    auto &[type, dimension, isPerThread] = parameters[at];
    std::string field = "lw_job->" + argumentField(at);
    if (!dimension)
      fields.push_back(type + " " + argumentField(at) + ";");
    arguments.push_back(dimension     ? numbers[*dimension]
                        : isPerThread ? joined({"(", type, ")(void *)((char *)", field,
                                                " + lw_member * lw_job->lw_own_bytes)"},
                                               "")
                                      : field);
  }
  std::string job = "struct " + kernel + "_job";
  Lines lines = braced(job, fields),
        body{joined({"const ", job, " *lw_job = (const ", job, " *)lw_data;"}, "")};
  lines.back() += ";";
  append(body, wrappedList(kernel + "(", arguments, ");"));
  append(lines, braced("static __attribute__((__unused__)) void " + kernel +
                           "_task(const void *lw_data, __PTRDIFF_TYPE__ lw_item, int lw_member)",
                       body));
  lines.emplace_back();
  return lines;
}

Lines PoolTask::launch(const std::vector<std::string> &arguments,
                       const std::vector<std::string> &counts, const std::string &ownBytes,
                       const std::string &wanted) const {
  Lines lines{"struct " + kernel + "_job lw_job;"};
  auto set = [&](const std::string &field, const std::string &value) {
    lines.push_back("lw_job." + field + " = " + value + ";");
  };
  for (size_t at = 0; at < dimensions; ++at)
    set(countField(at), counts[at]);
  if (hasWorkspace())
    set("lw_own_bytes", ownBytes);
  for (size_t at = 0; at < parameters.size(); ++at)
    if (!parameters[at].dimension)
      set(argumentField(at), arguments[at]);
  lines.push_back(joined({"if (!(", wanted, " && lw_share_items(", kernel, "_task, &lw_job, ",
                          joined(counts, " * "), ")))"},
                         ""));
  return lines;
}

} // namespace lw

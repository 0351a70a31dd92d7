// The shapes of device plans, and the waits between their commands.
#include "codegen/offload/TaskGraph.h"
#include "polyhedral/ModelPrinter.h"
#include "tests/unit/Snippet.h"
#include "transforms/planner/DevicePlanner.h"

#include <catch2/catch.hpp>

namespace lw {
namespace {

constexpr Target Avx2{
    .vectorBytes = 32, .vectorRegisters = 16, .level1Bytes = 32 << 10, .level2Bytes = 512 << 10};

constexpr const char *Stencil = R"(
  for (int t = 0; t < n; t++) {
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++)
        b[i][j] = a[i - 1][j] + a[i + 1][j] + a[i][j - 1] + a[i][j + 1];
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++)
        a[i][j] = b[i - 1][j] + b[i + 1][j] + b[i][j - 1] + b[i][j + 1];
  })";

std::string overIjk(const std::string &statement) {
  return "for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) for (int k = 0; k < n; k++) " +
         statement;
}

LegalPlan planOf(const Snippet &snippet, Device device) {
  Plan plan = planForDevice(snippet.model, snippet.constraints, device, Avx2).value();
  return std::get<LegalPlan>(checkLegality(snippet.model, snippet.constraints, plan));
}

std::string shapeOf(const std::string &body, Device device) {
  Snippet snippet(body);
  return toString(snippet.model, planOf(snippet, device).plan());
}

/// Each task's name, with the names of the tasks that it waits for.
using Waits = std::map<std::string, std::set<std::string>>;

Waits waitsOf(const std::string &body) {
  Snippet snippet(body);
  const Model &model = snippet.model;
  VariablePool pool;
  DeviceProgram program(model, snippet.constraints, planOf(snippet, Device::Gpu), Device::Gpu,
                        sharedBuffers(model, snippet.constraints, pool), pool);
  std::vector<Task> tasks = buildTaskGraph(model, program);
  auto name = [&](size_t at) {
    if (tasks[at].kind == Task::Launch)
      return "kernel " + std::to_string(at);
    return (tasks[at].kind == Task::Upload ? "send " : "fetch ") + tasks[at].buffer->host->name;
  };
  Waits waits;
  for (size_t at = 0; at < tasks.size(); ++at) {
    std::set<std::string> &own = waits[name(at)];
    for (const Task::Wait &wait : tasks[at].waits)
      own.insert(name(wait.task));
  }
  return waits;
}

TEST_CASE("Reuse along two loops earns register tiles, whatever the arithmetic") {
  std::string body =
      GENERATE(overIjk("c[i][j] += a[i][k] * b[k][j];"), overIjk("c[i][j] += a[k][i] * b[j][k];"),
               overIjk("c[i][j] = a[i][k] + b[k][j] < c[i][j] ? a[i][k] + b[k][j] : c[i][j];"),
               overIjk("for (int r = 0; r < 5; r++) c[i][j] += a[i][5 * k + r] * b[k][j + r];"));
  CAPTURE(body);
  CHECK_THAT(shapeOf(body, Device::Cpu),
             Catch::StartsWith("kernel\n") && Catch::Contains(" work-item\n") &&
                 Catch::Contains("pack columns\n") && Catch::Contains("registers\n"));
}

TEST_CASE("A nest without reuse gets vectors and no register tiles") {
  CHECK_THAT(shapeOf("for (int j = 0; j < n; j++) for (int i = 0; i < n; i++) a[i][j] += b[i][j];",
                     Device::Cpu),
             Catch::Contains("for j vector\n") && !Catch::Contains("registers"));
}

TEST_CASE("A stencil's time loop stays on the host around two kernels") {
  CHECK(shapeOf(Stencil, Device::Gpu) == R"(for t
  kernel
    for i work-item
      for j work-item
        S1;
  kernel
    for i work-item
      for j work-item
        S2;
)");
}

TEST_CASE("On a CPU a stencil's time is tiled, around plain vector loops") {
  CHECK(shapeOf(Stencil, Device::Threads) == R"(for wave
  kernel
    for t_tile work-item
      for i_tile work-item
        for j_tile
          for t
            for i
              for j vector
                S1;
            for i
              for j vector
                S2;
)");
}

TEST_CASE("An in-place sweep gets wavefronts of tiles with jammed rows") {
  CHECK_THAT(
      shapeOf(
          "for (int t = 0; t < n; t++) for (int i = 1; i < n; i++) for (int j = 1; j < n - 1; j++)"
          "  a[i][j] = a[i][j - 1] + a[i - 1][j + 1];",
          Device::Threads),
      Catch::StartsWith("for wave\n") && Catch::Contains("for i unrolled\n"));
}

TEST_CASE("The bulk of a factorisation or a solve runs from registers, in any loop order") {
  std::string body = GENERATE(
      "for (int k = 0; k < n; k++) for (int i = k + 1; i < n; i++) { a[i][k] /= a[k][k];"
      "  for (int j = k + 1; j < n; j++) a[i][j] -= a[i][k] * a[k][j]; }",
      "for (int k = 0; k < n; k++) for (int i = k + 1; i < n; i++) { double m = a[i][k] / a[k][k];"
      "  for (int j = k; j < n; j++) a[i][j] -= m * a[k][j]; }",
      "for (int i = 0; i < n; i++) for (int j = 0; j < i; j++) {"
      "  for (int k = 0; k < j; k++) a[i][j] -= a[i][k] * a[j][k]; a[i][j] /= a[j][j]; }",
      "for (int j = 0; j < n; j++) for (int i = 0; i < n; i++)"
      "  for (int k = 0; k < i; k++) b[i][j] -= a[i][k] * b[k][j];",
      "for (int k = n - 1; k >= 0; k--) for (int i = 0; i < k; i++)"
      "  for (int j = 0; j < n; j++) b[i][j] -= a[i][k] * b[k][j];");
  CAPTURE(body);
  CHECK_THAT(shapeOf(body, Device::Threads),
             Catch::StartsWith("for k_tile") && Catch::Contains("registers\n"));
}

TEST_CASE("Independent sums along rows run side by side") {
  CHECK_THAT(shapeOf("for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) b[0][i] += a[i][j];",
                     Device::Threads),
             Catch::Contains("for i unrolled\n"));
}

TEST_CASE("A stencil's kernels wait for each other across time steps") {
  Waits waits = waitsOf(Stencil);
  CHECK(waits.at("send a").empty());
  CHECK(waits.at("send b").empty());
  CHECK(waits.at("kernel 0") == std::set<std::string>{"kernel 1", "send a", "send b"});
  CHECK(waits.at("kernel 1") == std::set<std::string>{"kernel 0"});
  CHECK(waits.at("fetch a").contains("kernel 1"));
  CHECK(waits.at("fetch b").contains("kernel 0"));
  CHECK_FALSE(waits.at("fetch b").contains("kernel 1"));
}

TEST_CASE("Independent products do not wait for each other") {
  Waits waits =
      waitsOf(overIjk("c[i][j] += a[i][k] * b[k][j];") + overIjk("e[i][j] += d[i][k] * b[k][j];") +
              overIjk("f[i][j] += c[k][i] * e[j][k];"));
  CHECK(waits.at("kernel 0") == std::set<std::string>{"send a", "send b", "send c"});
  CHECK(waits.at("kernel 1") == std::set<std::string>{"send b", "send d", "send e"});
  CHECK(waits.at("kernel 2").contains("kernel 0"));
  CHECK(waits.at("kernel 2").contains("kernel 1"));
  CHECK(waits.at("fetch c").contains("kernel 0"));
  CHECK_FALSE(waits.at("fetch c").contains("kernel 2"));
  CHECK_FALSE(waits.contains("fetch a"));
}

} // namespace
} // namespace lw

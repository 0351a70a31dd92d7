// The commands and waits that people use by hand, under every transfer and queue setting.
#include "OpenCLSpy.h"
#include "Support.h"

#include <catch2/catch.hpp>

#include <thread>

namespace {

/// A started region with scratch buffers of four elements, which ends with its scope.
struct Scratch {
  lw_region *region = lw_region_begin("commands");
  std::array<lw_buffer *, 3> buffers = declareScratch(region, 4);
  std::array<lw_event, 3> done{};

  Scratch() {
    REQUIRE(start(region) != LW_ON_HOST);
    spy = {};
  }
  Scratch(const Scratch &) = delete;
  ~Scratch() { lw_region_end(region); }

  void fill(size_t k, const Doubles &values) {
    lw_write(region, &done[k], buffers[k], 0, 4, values.data(), LW_BLOCKING);
  }

  void addOne(size_t k) { launchScale(region, &done[k], buffers[k], 1, 1, 4); }

  Doubles read(size_t k) {
    Doubles values(4);
    lw_after(region, done[k]);
    lw_read(region, &done[k], buffers[k], 0, 4, values.data(), LW_BLOCKING);
    return values;
  }
};

using Launches = std::set<size_t>;

} // namespace

TEST_CASE_METHOD(Scratch, "writes, copies and reads are placed by element", "[device]") {
  fill(0, {1, 2, 3, 4});
  fill(1, {0, 0, 0, 0});
  lw_copy(region, &done[1], buffers[1], 2, buffers[0], 1, 2);
  CHECK(read(1) == Doubles{0, 0, 2, 3});
}

TEST_CASE_METHOD(Scratch, "each kind of wait completes non-blocking transfers", "[device]") {
  const Doubles values{1, 2, 3, 4};
  Doubles out(3);
  lw_write(region, &done[0], buffers[0], 0, 4, values.data(), LW_NON_BLOCKING);
  const auto readElement = [&](lw_event *event, size_t k) {
    lw_after(region, done[0]);
    lw_read(region, event, buffers[0], k, 1, &out[k], LW_NON_BLOCKING);
  };
  readElement(&done[1], 0);
  readElement(&done[2], 1);
  CHECK(spy.blockingCalls == 0);
  SECTION("one event at a time") {
    lw_wait(region, done[2]);
    lw_wait(region, done[1]);
  }
  SECTION("a list") {
    lw_wait_list(region, &done[1], 2);
  }
  SECTION("all") {
    lw_finish(region);
  }
  CHECK(out == Doubles{1, 2, 0});
}

TEST_CASE_METHOD(Scratch, "a hold lasts until it is cleared", "[device]") {
  addOne(0);
  lw_hold(region, done[0]);
  addOne(1);
  addOne(2);
  lw_clear_holds(region);
  lw_after(region, done[2]);
  addOne(2);

  CHECK(spy.launches.at(1).after == Launches{0});
  CHECK(spy.launches.at(2).after == Launches{0});
  CHECK(spy.launches.at(3).after == Launches{2});
  lw_finish(region);
  addOne(0);
  CHECK(spy.launches.at(4).after.empty());
}

TEST_CASE_METHOD(Scratch, "an edge that others imply is left out", "[device]") {
  addOne(0);
  lw_after(region, done[0]);
  addOne(1);
  after(region, {done[0], done[1]});
  addOne(2);
  CHECK(spy.launches.at(2).after == Launches{1});
}

TEST_CASE_METHOD(Scratch, "a barrier orders what has no wait list", "[device]") {
  fill(0, {1, 2, 3, 4});
  fill(1, {10, 20, 30, 40});
  lw_event gate = LW_NO_EVENT, barrier = LW_NO_EVENT;
  lw_signal *signal = lw_user_event(region, &gate, "gate");
  lw_after(region, gate);
  addOne(0);
  addOne(1);
  lw_barrier(region, &barrier);
  launchAdd(region, &done[2], buffers[2], buffers[0], buffers[1], 4);
  std::this_thread::sleep_for(std::chrono::milliseconds(50));
  lw_set_signal(signal);
  CHECK(read(2) == Doubles{13, 24, 35, 46});
}

TEST_CASE_METHOD(Scratch, "a user event holds back only what waits for it", "[device]") {
  Doubles late{0, 0, 0, 0};
  lw_event gate = LW_NO_EVENT;
  lw_signal *signal = lw_user_event(region, &gate, "input");
  lw_after(region, gate);
  lw_write(region, &done[0], buffers[0], 0, 4, late.data(), LW_NON_BLOCKING);
  fill(1, {5, 6, 7, 8});
  CHECK(read(1) == Doubles{5, 6, 7, 8});
  const std::jthread producer([&] {
    std::fill(late.begin(), late.end(), 9);
    lw_set_signal(signal);
  });
  CHECK(read(0) == Doubles{9, 9, 9, 9});
}

TEST_CASE_METHOD(Scratch, "host tasks run between kernels, on their ranges", "[device]") {
  const auto enqueue = GENERATE(&lw_host_task, &lw_host_call);
  fill(0, {1, 2, 3, 4});
  for (const double factor : {10, 100}) {
    lw_after(region, done[0]);
    addOne(0);
    lw_after(region, done[0]);
    lw_arg_range(region, buffers[0], 1, 2, LW_READ | LW_WRITE);
    lw_arg_value(region, &factor, sizeof factor);
    enqueue(region, &done[0], "multiply", [](void *const *arguments) {
      auto *array = static_cast<double *>(arguments[0]);
      array[2] = array[1] * *static_cast<const double *>(arguments[1]);
    });
  }
  CHECK(read(0) == Doubles{3, 4, 400, 6});
}

TEST_CASE_METHOD(Scratch, "a call runs on the caller's thread, in order with tasks", "[device]") {
  static std::vector<bool> onCaller;
  static const std::thread::id caller = std::this_thread::get_id();
  onCaller.clear();
  for (const auto enqueue : {&lw_host_call, &lw_host_task, &lw_host_call})
    enqueue(region, &done[0], "note",
            [](void *const *) { onCaller.push_back(std::this_thread::get_id() == caller); });
  lw_wait(region, done[0]);
  CHECK(onCaller == std::vector{true, false, true});
}

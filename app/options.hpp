// The command line, parsed.
#pragma once

#include <optional>
#include <string>
#include <variant>

#include "core/geometry/fabrication.hpp"
#include "core/io/config/read_config.hpp"
#include "kernels/devices.hpp"

namespace bumpfit {

enum ExitStatus : int { kDone = 0, kFailed = 1, kBadInput = 2, kInterrupted = 130 };

enum class Command { kOptimize, kApply, kInit, kVerify, kGradcheck, kBench, kSelfcheck };

/// What `init` is told of the part and its light. Lengths are in mm.
struct InitOptions {
  std::string kind;
  std::optional<double> size, distance, stock, cutter, lamp_distance, lamp_width;
  bool is_disc = false;
  bool is_sunlit = false;
};

struct Options {
  Command command = Command::kOptimize;
  std::string config;
  InitOptions init;
  Fabrication fabrication;
  std::string verified_mesh;
  bool sweep = false;
  bool images = false;
  bool resume = false;
  std::optional<int> checkpoint_seconds;
  std::optional<std::string> output;
  Overrides overrides;
  Device device = Device::kAuto;
  EngineKind engine = EngineKind::kTiled;
  std::optional<int> threads;
  bool quiet = false;
  bool json = false;
};

/// Returns the options, or the exit status if it printed help, the version or an error.
std::variant<Options, ExitStatus> parse_options(int argc, const char* const* argv);

}  // namespace bumpfit

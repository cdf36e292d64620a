// The command line, parsed, and the commands that it runs.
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
  std::optional<double> picture_width, picture_height, lumens;
  std::optional<double> exaggerate, base;
  std::optional<std::string> material, emission;
  /// Only `measure` takes several files. It has a distance for each, of which `distance` is the
  /// first.
  std::vector<std::string> targets;
  std::vector<double> distances;
  std::optional<double> ior;
  bool is_linear = false;
  bool is_disc = false;
  bool is_sunlit = false;
};

struct Options {
  Command command = Command::kOptimize;
  ExitStatus (*run)(const Options&) = nullptr;  ///< This is that command's function.
  std::string config;
  InitOptions init;
  Fabrication fabrication;
  std::string verified_mesh;
  bool sweep = false;
  bool images = false;
  bool resume = false;
  int checkpoint_seconds = 3;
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

/// Bad input throws InputError. The first of these runs `optimize` or `apply`.
ExitStatus run_design(const Options& options);
ExitStatus run_init(const Options& options);
ExitStatus run_verify(const Options& options);
ExitStatus run_gradcheck(const Options& options);
ExitStatus run_bench(const Options& options);
ExitStatus run_selfcheck(const Options& options);

}  // namespace bumpfit

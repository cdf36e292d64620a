// A run in the middle of a stretch of steps, from which it can go on to the same bits.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

#include "core/engine/backend.hpp"

namespace bumpfit {

struct Snapshot {
  Field field;
  int step = 0;
  double objective = kInfinity;
};

/// Where a run stands in its plan of stretches.
struct Course {
  enum class Phase { kStart, kRounds, kExchanges, kOvergrown, kThinned, kSettling };
  struct Round {
    std::size_t bumps = 0;
    double objective = 0;
  };

  Phase phase = Phase::kStart;
  int turn = 0;  ///< of the round or the exchange; without growth, of the stretch
  std::size_t placings = 0;
  std::size_t wanted = 0;  ///< by the last round
  std::size_t count = 0;   ///< the present aim
  std::vector<Round> rounds;
  bool is_on_plateau = false;
  double rmse = kInfinity;         ///< after the last stretch, under until_rmse
  std::optional<Snapshot> enough;  ///< the smallest state that met until_rmse
};

struct Checkpoint {
  RunState state;
  std::optional<PolishMemory> polish;
  Schedule schedule;
  Course course;
  Snapshot best;
  std::vector<double> history;
  double rate_share = 1;
  double seconds = 0;
};

/// `problem` is the hash of all that the run depends on. The file appears whole or not at all.
void write_checkpoint(const std::filesystem::path& file, std::uint64_t problem,
                      Checkpoint checkpoint);

/// Throws InputError if the file is damaged, newer, or of another problem.
Checkpoint read_checkpoint(const std::filesystem::path& file, std::uint64_t problem);

}  // namespace bumpfit

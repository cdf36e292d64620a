// A run in the middle of a stage, from which it can go on to the same bits.
#pragma once

#include "core/objective/objective.hpp"

namespace bumpfit {

struct Snapshot {
  Field field;
  int step = 0;
  double objective = kInfinity;
};

/// Where a run stands in its plan of stages.
struct PlanState {
  enum class Phase { kStart, kRounds, kExchanges, kOvergrown, kThinned, kFinal };
  struct Round {
    std::size_t bumps = 0;
    double objective = 0;
  };

  Phase phase = Phase::kStart;
  int turn = 0;         ///< This counts the rounds or the exchanges or, without growth, the stages.
  int detail_turn = 0;  ///< This many stages on the detail have begun.
  int detail_level = 0;  ///< The last of them goes down to this level.
  std::size_t placings = 0;
  std::size_t wanted = 0;  ///< The last round asked for this many bumps.
  std::size_t count = 0;   ///< The run now aims at this many.
  std::vector<Round> rounds;
  bool is_on_plateau = false;
  double rmse = kInfinity;         ///< Under until_rmse, the last stage ended with this.
  std::optional<Snapshot> enough;  ///< This is the smallest state that met until_rmse.
};

struct Checkpoint {
  OptimizerState state;
  Schedule schedule;
  LossForm form;
  PlanState plan;
  Snapshot best;
  std::vector<double> history;
  double rate_share = 1;
  double seconds = 0;
  bool has_other_losses = false;  ///< An earlier release stored it, whose losses may have differed.
};

}  // namespace bumpfit

// A finished run, as the output files describe it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/engine/scores.hpp"
#include "core/job/job.hpp"
#include "core/output/heightmap.hpp"
#include "core/solver/solver.hpp"
#include "core/verify/verify.hpp"

namespace bumpfit {

struct LossOutcome {
  double initial = 0;
  double final = 0;
  std::optional<HeightError> error;  ///< of a height loss
};

struct Outcome {
  Solution solution;
  std::string device, engine;
  std::vector<double> heights;  ///< of the field, per point
  double peak_to_valley = 0;    ///< of the field
  std::vector<LossOutcome> losses;

  // Of the files, once they are written.
  std::optional<Verification> verification;  ///< with a picture or a limit
  std::optional<bool> solid_is_watertight;
  double solid_thinnest = 0;
  std::optional<HeightmapScale> heightmap;
};

/// Scores the start and the solution in double. Throws InputError if the heights are not finite.
Outcome assess(const Job& job, Solution solution);

}  // namespace bumpfit

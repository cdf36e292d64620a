// Made-up problems on which an engine is held to the reference.
#pragma once

#include <string>
#include <vector>

#include "core/objective/objective.hpp"
#include "core/objective/problem.hpp"

namespace bumpfit {

enum class TrialOptics { kUpright, kLamp, kMirror, kLed };

struct TrialSpec {
  ProfileId profile = kProfileId<Gaussian>;
  Reduce reduce = Reduce::kSum;
  bool elliptical = false;  ///< Two bumps in three then are, so that the kinds mix.
  std::size_t vertices = 700;
  std::size_t bumps = 13;
  Norm norm = Norm::kL2;
  bool smoothness = false;  ///< This second loss rules out the fused pass.
  double caustic_gap = 0;   ///< Above 0 it adds a caustic loss with its screen this far away.
  TrialOptics optics = TrialOptics::kUpright;
  bool relief = false;
  bool limits = false;       ///< It adds all four limits, each of them broken.
  int detail = 0;            ///< The field has a detail of this many columns of cells.
  bool on_lattice = false;   ///< The points then have unequal steps and no jitter.
  bool is_measured = false;  ///< The caustic's picture is then a photograph, with a clipped pixel.
  bool normals = false;
  bool is_masked = false;  ///< The pictures' pixels then have unequal weights.
  bool is_ring = false;    ///< The field then repeats along x, as on a cylinder, and is anchored.
};

/// A jittered sheet far from the origin, a target with holes, and bumps of many sizes.
struct Trial {
  Problem problem;
  Field field;

  explicit Trial(const TrialSpec& spec);
};

/// Returns every profile, reduction and shape that go together.
std::vector<TrialSpec> field_trials();

std::string describe(const TrialSpec& spec);

/// Returns the largest difference, as a share of the largest value. NaN counts as infinite.
double relative_gap(const std::vector<double>& tested, const std::vector<double>& reference);

/// Each member is a relative_gap().
struct Discrepancy {
  double heights = 0;
  double losses = 0;
  double gradient = 0;
};

inline constexpr Discrepancy kFloatTolerance{1e-5, 1e-5, 1e-4};
inline constexpr Discrepancy kDoubleTolerance{1e-12, 1e-12, 1e-11};

/// Loads the field into both.
Discrepancy compare(Objective& tested, Objective& reference, const Field& field);

}  // namespace bumpfit

#include "core/job/job.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/field/exact_heights.hpp"
#include "core/field/profile_table.hpp"
#include "core/job/load_losses.hpp"
#include "core/job/load_scenes.hpp"
#include "core/job/load_surface.hpp"
#include "core/job/plan.hpp"
#include "core/job/start_field.hpp"

namespace bumpfit {
namespace {

void require_work(const Config& config) {
  if (std::ranges::none_of(config.losses, [](const LossConfig& loss) { return loss.weight > 0; })) {
    throw InputError(config.file, R"(losses: one with a weight above 0 is needed, such as )"
                                  R"("losses": [{"type": "height", "target": "scan.png"}])");
  }
  if (config.bumps.empty() && !config.grow) {
    throw InputError(
        config.file,
        R"(bumps: none are given; add "grow": {"count": 100}, or "bumps": [[x, y], ...])");
  }
}

FieldShape load_shape(const Config& config, Notes& notes) {
  const ProfileConfig& profile = config.field.profile;
  FieldShape shape{profile.id, config.field.reduce, {}, profile.reach};
  if (profile.id != kProfileId<Tabulated>) return shape;
  if (!profile.table.empty()) {
    shape.table = spline_table(profile.table);
    return shape;
  }
  try {
    constexpr double kVisibleStep = 1e-3;
    FormulaTable formula = tabulate_formula(profile.expression, profile.reach);
    if (formula.rim > kVisibleStep) {
      notes.warnings.push_back(fmt::format(
          "field.profile: the formula is still {:.2g} of its peak at its reach, so every bump ends "
          "in a step; raise \"reach\"",
          formula.rim));
    }
    if (formula.error > FormulaTable::kTolerance) {
      notes.warnings.push_back(fmt::format(
          "field.profile: the formula jumps or turns sharply near rho = {:.4g}, where it is met "
          "only to {:.2g} of its peak",
          formula.worst_rho, formula.error));
    }
    shape.table = std::move(formula.table);
  } catch (const std::invalid_argument& error) {
    throw InputError(config.file, fmt::format("field.profile.expression: {}", error.what()));
  }
  return shape;
}

void check_start_and_exports(const Job& job) {
  if (job.config.exports.solid && job.surface.triangles.empty()) {
    throw InputError(job.config.file,
                     "export.solid: a point cloud has no faces to close; use a mesh or a grid");
  }
  if (!job.problem.can_blur()) return;
  std::vector<double> heights =
      exact_heights(job.problem.shape, job.start, job.problem.scales.origin, job.problem.points);
  for (std::size_t i = 0; i < heights.size(); ++i) heights[i] += job.surface.base[i];
  check_screens(job, std::ranges::max(heights));
}

}  // namespace

Job load_job(Config config, Purpose purpose, Notes& notes) {
  if (purpose == Purpose::kFit || purpose == Purpose::kProbe) require_work(config);
  Job job;
  job.config = std::move(config);
  job.problem.shape = load_shape(job.config, notes);
  job.problem.bounds = job.config.field.bounds;
  {
    const std::vector<Target> targets = read_targets(job.config, notes);
    load_surface(job, targets, notes);
    load_losses(job, targets, notes);
  }
  if (purpose == Purpose::kVerify) return job;
  settle_plan(job, purpose, notes);
  job.start = start_field(job, purpose, notes);
  check_start_and_exports(job);
  return job;
}

Config config_with(const Job& job, const Field& field) {
  Config config = job.config;
  config.field.offset = field.plane.offset;
  config.field.tilt = field.plane.tilt;
  config.bumps.resize(field.bumps.size());
  // The growing is done, and a second run only refines.
  if (config.grow)
    config.grow = {std::max<std::size_t>(field.bumps.size(), 1),
                   config.grow->elliptical,
                   Layout::kAdaptive,
                   {},
                   {}};
  for (std::size_t i = 0; i < field.bumps.size(); ++i) {
    const Bump& bump = field.bumps[i];
    config.bumps[i] = {bump.center, bump.amplitude,
                       Radii{bump.radius_u, bump.radius_v, bump.elliptical}, bump.angle,
                       config.bumps[i].fixed};
  }
  return config;
}

std::vector<std::filesystem::path> input_files(const Config& config) {
  std::vector<std::filesystem::path> files;
  if (config.mesh.file) files.push_back(*config.mesh.file);
  for (const LossConfig& loss : config.losses) {
    if (loss.height() != nullptr) files.push_back(loss.height()->target);
    if (loss.picture() != nullptr) files.push_back(loss.picture()->target);
  }
  return files;
}

void check_radii(const Job& job, const Field& field, Notes& notes) {
  const auto small = std::ranges::count_if(field.bumps, [&](const Bump& bump) {
    return std::min(bump.radius_u, bump.radius_v) < job.surface.spacing * (1 - 1e-9);
  });
  if (small == 0) return;
  notes.warnings.push_back(
      fmt::format("{} of {} bumps have a radius below the vertex spacing, {:.3g}, so the mesh "
                  "cannot show their "
                  "shape; use a finer mesh (\"refine\") or bound the radius",
                  small, field.bumps.size(), job.surface.spacing));
}

}  // namespace bumpfit

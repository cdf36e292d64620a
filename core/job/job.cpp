#include "core/job/job.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/field/exact_heights.hpp"
#include "core/field/profile_table.hpp"
#include "core/job/load_losses.hpp"
#include "core/job/load_surface.hpp"
#include "core/job/optics.hpp"
#include "core/job/plan.hpp"
#include "core/job/start_field.hpp"

namespace bumpfit {
namespace {

void require_work(const Config& config) {
  if (std::ranges::none_of(config.losses, [](const LossConfig& loss) {
        return loss.weight > 0 && loss.limit() == nullptr;
      })) {
    throw InputError(config.file,
                     R"(losses: one with a weight above 0 that is not a limit is needed, such as )"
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

void settle_exports(Job& job) {
  constexpr double kUsualThickness = 0.05;  // of the longer side
  ExportConfig& exports = job.config.exports;
  const auto fail = [&](const char* message) { throw InputError(job.config.file, message); };
  if (exports.scene && job.config.first_caustic() == nullptr)
    fail("export.scene: needs a caustic loss, for its light and screen");
  if (exports.scene && !exports.solid) {
    exports.solid.emplace();
    if (!fixed_underside(job))
      exports.solid->thickness = kUsualThickness * job.problem.scales.length;
  }
  if (!exports.solid) return;
  if (job.surface.triangles.empty())
    fail("export.solid: a point cloud has no faces to close; use a mesh or a grid");
  if (!exports.solid->thickness && !fixed_underside(job))
    fail(R"(export.solid: "thickness" is needed, such as "thickness": 5)");
}

/// A fit can climb off the underside, so there only the rest must be clear.
void check_start(const Job& job, Purpose purpose) {
  if (job.config.first_caustic() == nullptr) return;
  const Point origin = job.problem.scales.origin;
  const std::vector<double> heights =
      exact_heights(job.problem.shape, job.start, origin, job.problem.points);
  const std::optional<double> underside =
      purpose == Purpose::kApply ? std::nullopt : underside_of(job);
  std::vector<Vec3> top;
  for (std::size_t i = 0; i < heights.size(); ++i) {
    const Point p = origin + job.problem.points[i];
    const double height = job.surface.base[i] + heights[i];
    if (!underside || height > *underside) top.push_back({p.x, p.y, height});
  }
  if (const auto problem = collision(job, top)) throw InputError(job.config.file, *problem);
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
    load_surface(job, targets, purpose, notes);
    load_losses(job, targets, notes);
    release_grid(job);
  }
  if (purpose == Purpose::kVerify) return job;
  settle_plan(job, purpose, notes);
  job.start = start_field(job, purpose, notes);
  settle_exports(job);
  check_start(job, purpose);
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
    BumpConfig& entry = config.bumps[i];
    entry = {bump.center,
             bump.amplitude,
             Radii{bump.radius_u, bump.radius_v, bump.elliptical},
             bump.angle,
             entry.fixed,
             false,
             config.focal_length_of(entry)};
  }
  return config;
}

std::vector<std::filesystem::path> input_files(const Config& config) {
  std::vector<std::filesystem::path> files;
  if (config.mesh.file) files.push_back(*config.mesh.file);
  if (config.bumps_file) files.push_back(*config.bumps_file);
  for (const LossConfig& loss : config.losses) {
    if (loss.height() != nullptr) files.push_back(loss.height()->target);
    if (loss.height() != nullptr && loss.height()->mask) files.push_back(*loss.height()->mask);
    if (loss.picture() != nullptr && !loss.picture()->target.empty())
      files.push_back(loss.picture()->target);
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

void fail_loss(const Job& job, std::size_t index, const std::string& key,
               const std::string& problem) {
  throw InputError(job.config.file, fmt::format("losses.{}{}: {}", index, key, problem));
}

}  // namespace bumpfit

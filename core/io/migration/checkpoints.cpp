#include "core/io/migration/checkpoints.hpp"

#include <fmt/format.h>

#include "core/io/export/checkpoint_file.hpp"
#include "core/io/migration/migration.hpp"

namespace bumpfit {
namespace {

namespace fs = std::filesystem;

Spec old_meaning(JsonSource source) {
  migrate(source);
  return parse_config(source);
}

Design prepared(Spec spec, Purpose purpose, Notes& notes) {
  read_inputs(spec, notes);
  return prepare(std::move(spec), purpose, notes);
}

/// Returns why a design is not the one that an old checkpoint's field was fitted to, or nothing.
std::optional<std::string> difference(const JsonSource& source, const Field& field) {
  // Another order of operations changes a value by less than this share.
  constexpr double kRounding = 1e-7;
  // A colour profile that only restates sRGB changes a loss by less than this share.
  constexpr double kSameLoss = 1e-3;
  try {
    Notes ignored;
    JsonSource today = source;
    const Design now = prepared(read_config(today), Purpose::kFit, ignored);
    Spec meant = old_meaning(source);
    if (meant.bumps.empty() && meant.grow && meant.grow->layout == Layout::kAdaptive &&
        !now.start.bumps.empty())
      return "a gapless array is now fitted from its spots, and not grown";
    const Design then = prepared(std::move(meant), Purpose::kFit, ignored);
    const std::vector<Vec3> before = displace(then, field).positions;
    const std::vector<Vec3> after = displace(now, field).positions;
    const auto is_in_place = [&](const Vec3& a, const Vec3& b) {
      return length(a - b) <= kRounding * then.problem.scales.length;
    };
    if (!std::ranges::equal(before, after, is_in_place) ||
        now.start.bumps.size() != then.start.bumps.size())
      return "the mesh, or the part of it that moves, now reads otherwise";
    const auto is_same = [](double a, double b) {
      return std::abs(a - b) <= kSameLoss * std::abs(a);
    };
    if (!std::ranges::equal(exact_values(then.problem, field).losses,
                            exact_values(now.problem, field).losses, is_same))
      return "a target now reads otherwise";
    return std::nullopt;
  } catch (const InputError& error) {
    return fmt::format("its job is now refused ({})", error.what());
  }
}

}  // namespace

/// The keys were hashed as they were typed, but the centers as they were read.
std::uint64_t old_fingerprint(const fs::path& config, const Overrides& overrides, int version) {
  JsonSource typed = read_source(config, overrides);
  const Spec meant = old_meaning(typed);
  typed.root.erase("bumps");
  Spec hashed = parse_config(typed);
  hashed.bumps = meant.bumps;
  hashed.bumps_source = meant.bumps_source;
  return fingerprint(hashed, version);
}

std::optional<StrandedRun> stranded_run(const fs::path& file, const fs::path& config,
                                        const Overrides& overrides) {
  Checkpoint checkpoint;
  try {
    if (std::error_code ignored; !fs::exists(file, ignored)) return std::nullopt;
    checkpoint = read_checkpoint(file, [&](int version) {
      if (version == kCheckpointVersion) throw CheckpointError(file, "is of this release");
      return old_fingerprint(config, overrides, version);
    });
  } catch (const InputError&) {
    return std::nullopt;
  }
  const JsonSource source = read_source(config, overrides);
  StrandedRun run;
  run.design = prepared(old_meaning(source), Purpose::kApply, run.notes);
  const Progress& progress = checkpoint.state.progress;
  run.solution = {is_finite(progress.best_objective) ? checkpoint.state.best(run.design.problem)
                                                     : checkpoint.state.present(run.design.problem),
                  progress.step, progress.best_step, StopReason::kInterrupted};
  const std::optional<std::string> reason = difference(source, run.solution.field);
  if (!reason) return std::nullopt;
  run.notes.failures.push_back(fmt::format(
      "{}: an earlier release began this run, and it cannot go on because {}. Its best state is "
      "written as result.json, which keeps the old reading. To start afresh, choose another folder "
      "with -o",
      file.string(), *reason));
  return run;
}

}  // namespace bumpfit

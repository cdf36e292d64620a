#include "app/setup.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/text.hpp"
#include "core/io/config/read_config.hpp"

namespace bumpfit {

Setup::Setup(const Options& options, Purpose purpose)
    : console(options.quiet), as_read(read_config(options.config, options.overrides)) {
  Spec spec = as_read;
  read_inputs(spec, notes);
  design = prepare(std::move(spec), purpose, notes);
}

void Setup::announce(const Options& options, Device device) {
  console.show(notes);
  const std::size_t moving = design.moving_vertex_count();
  const std::size_t all = design.part_vertex_count();
  const std::size_t given = design.start.bumps.size();
  const bool grows =
      options.command == Command::kOptimize && design.spec.grow && design.spec.grow->count > given;
  const std::string where = options.command == Command::kApply
                                ? "in double on the CPU"
                                : fmt::format("{} engine on {} ({})", name_of(options.engine),
                                              name_of(device), describe(device));
  console.say(fmt::format(
      "{} vertices{}, {}; {}", all, moving < all ? fmt::format(" ({} move)", moving) : "",
      design.describe_field(grows ? fmt::format("growing to {}", design.spec.grow->count)
                                  : std::to_string(given)),
      where));
}

std::filesystem::path output_folder(const Options& options) {
  namespace fs = std::filesystem;
  if (options.output) return *options.output;
  std::string stem = fs::path(options.config).stem().string();
  // Every run's result has the same name, so the folders above it tell it from the others.
  if (stem == "result" || stem == "result-interrupted") {
    const fs::path folder = fs::weakly_canonical(fs::absolute(options.config)).parent_path();
    std::string names;
    for (const fs::path& name : folder.lexically_relative(fs::current_path())) {
      if (name != "." && name != ".." && (name != "out" || !names.empty()))
        names += name.string() + "-";
    }
    stem = (names.empty() ? folder.filename().string() + "-" : names) + stem;
  }
  return fs::path("out") / (stem + (options.overrides.draft ? "-draft" : ""));
}

ExitStatus print_failures(const Notes& notes) {
  for (const std::string& failure : notes.failures) print_error(failure);
  return notes.failures.empty() ? kDone : kFailed;
}

std::string describe_surface(const Verification& checked, const Spec& spec) {
  const std::string units = plain_text(spec.units_suffix());
  return fmt::format("surface: {:.4g}{} peak to valley, steepest slope {:.3g} degrees{}",
                     checked.peak_to_valley, units, checked.steepest_slope,
                     checked.strayed
                         ? fmt::format(", along the part's normals; the rest moved by {:.3g}{}",
                                       *checked.strayed, units)
                         : "");
}

std::string describe_scores(const LossCheck& check) {
  std::string text;
  for (const Score& score : check.scores) {
    if (!score.is_minor)
      text += fmt::format("{}{} {:.4g}", text.empty() ? "" : ", ", score.name, score.value);
  }
  std::ranges::replace(text, '_', ' ');
  if (check.limit) text += check.limit->is_met ? ", met" : ", NOT met";
  return text;
}

}  // namespace bumpfit

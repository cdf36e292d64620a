#include "app/scan_config.hpp"

#include <fmt/format.h>

#include "app/console.hpp"
#include "core/field/exact_heights.hpp"
#include "core/geometry/lenslet_array.hpp"
#include "core/inspect/lenslet_report.hpp"
#include "core/io/files/unsettled.hpp"
#include "core/io/raster/raster_file.hpp"

namespace bumpfit {
namespace {

constexpr std::string_view kScanTemplate = R"({units}

  "field": {{
    // For spheres, set each conic to 0 and add "conic" to what is fixed.
    "profile": "conic_cap",
    "reduce": "{reduce}",
    // {levelling}
    "offset": {offset},
    "tilt": [{tilt_x:.9g}, {tilt_y:.9g}],
    "fixed": [{fixed}]
  }},

  "losses": [{{
    "type": "height",
    "measured": true,
    "target": {target},{spacing}
    // Valleys and rims that are rounded are left out, by this distance on either side.
    {margin}
    // Errors beyond "delta" count for less. A "mask" that is black on part of the scan leaves that out.
    "norm": "huber",
    "delta": {delta:.3g}
  }}],

  // Each lenslet has been fitted on its own, so that few steps settle them all.
  "optimizer": {{"steps": 60, "polish": true}},

  "export": {{"residual": {{"format": "npy"}}}},

  "bumps": [{bumps}
  ])";

/// Returns the scan as a run will read it. `spacing` is set if --size gives it one.
Design scan_design(const InitOptions& init, const std::filesystem::path& file,
                   std::optional<double>& spacing, Notes& notes) {
  nlohmann::json loss = {{"type", "height"}, {"target", file.string()}, {"norm", "huber"}};
  const auto parsed = [&] { return parse_config(Document({{"losses", {loss}}}, file.string())); };
  Spec spec = parsed();
  try {
    read_inputs(spec, notes);
  } catch (const UnsettledError& error) {
    throw InputError(fmt::format("{}. init takes no such key, so save the scan as X3P, SDF or NPY",
                                 error.what()));
  }
  const auto* raster = std::get_if<Raster>(&spec.losses[0].target.data);
  const bool has_size = raster == nullptr || raster->placement;
  if (has_size && init.size) throw InputError(file, "states its own size; leave out --size");
  if (init.size) {
    loss["spacing"] = spacing.emplace(*init.size / static_cast<double>(raster->columns - 1));
    spec.losses[0].settings = parsed().losses[0].settings;
  } else if (!has_size) {
    notes.warnings.push_back(
        file.string() +
        ": states no size, so its samples are taken as 1 apart; give its "
        "width with --size, in the unit of its heights. For a photograph, give --distance too");
  }
  return prepare(std::move(spec), Purpose::kApply, notes);
}

LensletArray lenslets_in(const Design& design) {
  const HeightTarget& target = *design.problem.height_target();
  const auto height = [&](Index i) -> double {
    return target.mask[i] > 0 ? target.datum + target.height * target.target[i] : NAN;
  };
  return find_lenslets({design.problem.points, by_index(target.mask.size(), height)},
                       design.domain.spacing);
}

/// Each cap ends where its conic meets the floor. They are listed by y, and then by x.
Field field_of(const LensletArray& array, Point origin) {
  // This keeps a cap within its limits when its numbers are rounded.
  constexpr double kMostBulge = 1 - 1e-6;
  Field field{{}, {array.sign * array.floor, array.sign * array.tilt}};
  for (const Conic& conic : array.lenslets) {
    const double radius = conic.radius_at(array.floor);
    const double height = conic.apex - array.floor;
    const double per_bulge = kMostBulge * std::pow(radius / height, 2);
    field.bumps.push_back(
        {.center = origin + conic.center,
         .amplitude = array.sign * height,
         .radius_u = radius,
         .radius_v = radius,
         .conic = clamped(conic.constant, kLeastBulge * per_bulge - 1, per_bulge - 1)});
  }
  std::ranges::sort(field.bumps, {},
                    [](const Bump& b) { return std::pair(b.center.y, b.center.x); });
  return field;
}

/// A fit that explains some of the scan goes on to a run, whose preview shows what it misses.
bool explains_any(const Design& design, const Field& field, Reduce reduce) {
  const Problem& problem = design.problem;
  constexpr double kMostUnexplained = 0.5;
  const FieldShape shape{kProfileId<ConicCap>, reduce, {}};
  return !field.bumps.empty() &&
         unexplained_share(design, exact_heights(shape, field, problem.scales.origin,
                                                 problem.points)) < kMostUnexplained;
}

}  // namespace

bool names_scan(const InitOptions& init) {
  if (init.targets.size() != 1 || init.distance || init.ior || init.is_linear) return false;
  try {
    const Pixels pixels = read_picture(init.targets[0]);
    return !pixels.floats.empty() || pixels.brightest > UINT8_MAX;
  } catch (const InputError&) {
    return true;
  }
}

std::string scan_config(const InitOptions& init, const std::filesystem::path& file,
                        const std::string& quoted) {
  // Huber's penalty turns straight at this many deviations of the noise.
  constexpr double kDeltaPerNoise = 2;
  Notes notes;
  std::optional<double> spacing;
  const Design design = scan_design(init, file, spacing, notes);
  const LensletArray array = lenslets_in(design);
  const Field field = field_of(array, design.problem.scales.origin);
  const Reduce reduce = array.sign > 0 ? Reduce::kMax : Reduce::kMin;
  if (!explains_any(design, field, reduce)) {
    throw InputError(file,
                     "shows no lenslets, which are round caps or hollows, each at least 10 samples "
                     "across. For other shapes use `bumpfit init "
                     "height`; for a photograph, give --size and --distance");
  }
  notes.remarks.push_back(fmt::format("found {} {} lenslets, {}", field.bumps.size(),
                                      array.sign > 0 ? "convex" : "concave",
                                      array.has_flat ? "on a flat" : "with no flat between them"));
  if (array.margin > 0) {
    notes.remarks.push_back(
        fmt::format("their borders are rounded or uneven, so a margin of {:.3g}{} is left out",
                    array.margin, design.spec.units_suffix()));
  }
  Console(false).show(notes);
  std::string bumps;
  for (const Bump& b : field.bumps) {
    bumps += fmt::format(
        R"({}    {{"center": [{:.12g}, {:.12g}], "amplitude": {:.9g}, "radius": {:.9g}, "conic": {:.9g}}})",
        bumps.empty() ? "\n" : ",\n", b.center.x, b.center.y, b.amplitude, b.radius_u, b.conic);
  }
  const std::string& units = design.spec.units;
  return fmt::format(
      kScanTemplate,
      fmt::arg("units", units.empty() ? "\n  // \"units\": \"um\","
                                      : fmt::format("\n  \"units\": \"{}\",", units)),
      fmt::arg("reduce", name_in(kReduceNames, reduce)),
      fmt::arg("levelling",
               array.has_flat
                   ? "The plane is the flat between the lenslets."
                   : "No flat shows, so the plane runs parallel to the lenslets' vertices, through "
                     "their deepest valley."),
      fmt::arg("offset", field.plane.offset), fmt::arg("tilt_x", field.plane.tilt.x),
      fmt::arg("tilt_y", field.plane.tilt.y),
      fmt::arg("fixed", array.has_flat ? "" : R"("offset", "tilt")"), fmt::arg("target", quoted),
      fmt::arg("spacing", spacing ? fmt::format("\n    \"spacing\": {},", *spacing) : ""),
      fmt::arg("margin", array.margin > 0
                             ? fmt::format(R"("margin": {:.3g},)", array.margin)
                             : fmt::format(R"(// "margin": {:.3g},)", 2 * design.domain.spacing)),
      fmt::arg("delta", kDeltaPerNoise * array.noise), fmt::arg("bumps", bumps));
}

}  // namespace bumpfit

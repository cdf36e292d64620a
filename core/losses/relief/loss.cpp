#include "core/losses/relief/loss.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/base/keys.hpp"
#include "core/base/statistics.hpp"
#include "core/geometry/subdivider.hpp"
#include "core/losses/anchor/loss.hpp"
#include "core/losses/placement.hpp"

namespace bumpfit {
namespace {

/// Gentle slopes span about this much of full brightness without casting shadows.
constexpr double kReliefRange = 0.4;
/// A lone picture should survive a light that is turned by this many degrees.
constexpr double kLoneReliefSway = 10;

void check_seam(const LossContext& context, const PlacedPicture& target) {
  const double period = context.domain.period;
  if (period == 0 || std::abs(target.middle.x) + target.size().x / 2 <= period / 2 + target.pixel)
    return;
  const std::string problem = fmt::format(
      R"(the picture crosses the cylinder's seam at x = {:.4g}, and is cut off there; change "center" or "size")",
      std::copysign(period / 2, target.middle.x));
  if (context.fits) context.fail("", problem);
  context.notes.failures.push_back(fmt::format("{}: {}", context.key(), problem));
}

constexpr as::Form<Range> kBrightnessRange = {
    [](const Node& node, Range& range) {
      const auto [low, high] = node.pair("a pair such as [0.5, 0.9]");
      range = {low.not_negative(), high.positive()};
      if (range.low >= range.high || range.high > 1)
        node.fail("must rise, within 0 to 1, such as [0.5, 0.9]");
    },
    [] { return as::list(as::kNotNegative.schema(), 2, 2, "[0.5, 0.9]"); }};

struct ReliefSettings final : PictureSettings {
  double azimuth = 315;
  double elevation = 45;
  std::optional<Range> range;
  std::optional<double> sway;

  void declare(Keys& keys, LossSpec& entry) override {
    constexpr as::Number kElevation{
        .reader = &Node::positive, .most = 90, .problem = "must be at most 90, straight above"};
    declare_picture(keys, entry);
    keys("azimuth", azimuth, as::kNumber, "Of the light, clockwise from +y.");
    keys("elevation", elevation, kElevation, "Of the light, above the plate.");
    keys("range", range, kBrightnessRange, "The brightness of black and of white.");
    keys("sway", sway, as::kNotNegative, "The turn of the light that the design should bear.");
  }

  /// Left alone, a relief bends the whole surface for the sake of a broad tone.
  [[nodiscard]] const LossType* restraint() const override { return &AnchorLoss::kType; }

  [[nodiscard]] PreparedLoss prepare(const LossContext& context) const override {
    const double turn = azimuth * kRadiansPerDegree;
    const double tilt = elevation * kRadiansPerDegree;
    context.require_faces();
    ReliefScene scene{target_picture(context, picture)};
    scene.target.middle = picture.center.value_or(context.domain.box.middle());
    scene.light = {std::sin(turn) * std::cos(tilt), std::cos(turn) * std::cos(tilt),
                   std::sin(tilt)};
    // By default the picture's mean is as bright as a level plate.
    const std::vector<double>& values = scene.target.picture.values;
    const double black =
        scene.light[2] - kReliefRange * sum_of(values) / static_cast<double>(values.size());
    scene.brightness = range.value_or(Range{black, black + kReliefRange});
    const bool is_alone =
        std::ranges::count(context.entries, &ReliefLoss::kType, &LossSpec::type) == 1;
    scene.sway = sway.value_or(is_alone ? kLoneReliefSway : 0) * kRadiansPerDegree;
    check_fineness(context, scene.target.pixel);
    check_seam(context, scene.target);
    const Point half = 0.5 * scene.target.size();
    require_on_mesh({scene.target.middle - half, scene.target.middle + half}, context,
                    R"("center" and "size")");
    auto loss = std::make_shared<ReliefLoss>(scene, context.surface());
    if (loss->facets.empty())
      context.fail("", R"(the picture lies beside the mesh; check "center" and "size")");
    return {loss,
            {.facets = static_cast<double>(loss->facets.size())},
            inspect_relief(std::move(scene))};
  }
};

}  // namespace

const LossType ReliefLoss::kType{"relief", "Show a picture by shading.",
                                 new_settings<ReliefSettings>};

ReliefLoss::ReliefLoss(const ReliefScene& setup, const MovingSurface& surface)
    : displacement_height(surface.displacement) {
  // A piece this many pixels long, along its diagonal, samples each pixel about twice.
  constexpr double kPieceSize = 1.5;
  const PlacedPicture& target = setup.target;
  const Point half = 0.5 * target.size();
  const Point last_center = half - 0.5 * Point{target.pixel, target.pixel};
  const Placement placement{-1 * last_center, {target.pixel, target.pixel}};
  const double width = setup.brightness.size();
  light = {setup.light[0], setup.light[1], setup.light[2], 1 / width, setup.sway};
  double covered = 0;
  const Subdivider pieces(surface, kPieceSize * target.pixel,
                          kMostPiecesPerPixel * static_cast<double>(target.picture.values.size()));
  facets.reserve(static_cast<std::size_t>(pieces.count()));
  pieces.for_each_piece([&](const Piece& piece) {
    const Point p = piece.middle - target.middle;
    if (std::abs(p.x) > half.x || std::abs(p.y) > half.y) return;
    const double value = sample(
        target.picture, placement,
        {clamped(p.x, -last_center.x, last_center.x), clamped(p.y, -last_center.y, last_center.y)});
    Facet facet = piece.facet;
    const std::size_t pixel = PixelFinder(target)(piece.middle);
    if (!target.weights.empty())
      facet.share *= pixel < target.weights.size() ? static_cast<float>(target.weights[pixel]) : 0;
    if (facet.share == 0) return;
    facets.push_back({facet, static_cast<float>(setup.brightness.low + width * value)});
    covered += facet.share;
  });
  for (ShadedFacet& shaded : facets) shaded.facet.share /= static_cast<float>(covered);
  corners = group_corners(facets, surface.moving_points);
}

}  // namespace bumpfit

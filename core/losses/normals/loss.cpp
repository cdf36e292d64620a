#include "core/losses/normals/loss.hpp"

#include "core/geometry/subdivider.hpp"

namespace bumpfit {
namespace {

/// The part of one triangle that lies in one patch.
struct PatchPart {
  std::size_t patch;
  Index triangle;
  Facet facet;
  double weight = 0;
  Vec3 normals{};  ///< This is their weighted sum.
};

/// Returns the parts, in the order of their patches.
std::vector<PatchPart> patch_parts(const NormalMap& map, const MovingSurface& surface,
                                   double spacing) {
  const double pixel = min_of(map.weights.placement->spacing.x, map.weights.placement->spacing.y);
  // A facet that holds less than about two samples would show the steps between them.
  const bool is_by_facet = 2 * pixel <= spacing;
  // Pieces this long, along their diagonal, let every sample count, or follow a pixel's outline.
  const Subdivider pieces(surface, (is_by_facet ? 1.5 : 0.75) * pixel,
                          kMostPiecesPerPixel * static_cast<double>(map.weights.values.size()));
  std::vector<PatchPart> parts;
  pieces.for_each_piece([&](const Piece& piece) {
    const std::optional<std::size_t> nearest = map.nearest(piece.middle);
    const double weight = nearest ? map.weights.values[*nearest] : 0;
    if (weight == 0) return;
    const std::size_t patch = is_by_facet ? piece.triangle : *nearest;
    std::size_t k = parts.size();
    while (k > 0 && parts[k - 1].triangle == piece.triangle && parts[k - 1].patch != patch) --k;
    const bool is_new = k == 0 || parts[k - 1].triangle != piece.triangle;
    PatchPart& part =
        is_new ? parts.emplace_back(PatchPart{patch, piece.triangle, piece.facet}) : parts[k - 1];
    part.weight += weight * piece.facet.share;
    part.normals = part.normals + weight * piece.facet.share * map.normals[*nearest];
  });
  std::ranges::stable_sort(parts, {}, &PatchPart::patch);
  return parts;
}

}  // namespace

const LossType NormalsLoss::kType{"normals", "Follow measured normals.",
                                  new_settings<NormalsSettings>};

PreparedLoss NormalsSettings::prepare(const LossContext& context) const {
  context.require_faces();
  const NormalMap map = read_normal_map(context, *this);
  const auto loss = std::make_shared<NormalsLoss>(map, context.surface(), context.domain.spacing);
  if (loss->facets.empty()) {
    context.fail(".target",
                 context.entry().target.name +
                     R"( has no normal over the mesh; check "spacing", "origin" and "mask")");
  }
  return {
      loss,
      {.tilt = loss->tilt, .keeps_mean = true, .facets = static_cast<double>(loss->facets.size())},
      inspect_normals(map, context.domain.spacing)};
}

NormalsLoss::NormalsLoss(const NormalMap& map, const MovingSurface& surface, double spacing) {
  // A flat target still needs a scale, and gets that of slopes of a thousandth.
  constexpr double kLeastVariance = 1e-6;
  const std::vector<PatchPart> parts = patch_parts(map, surface, spacing);
  for (Index first = 0, end = 0; first < parts.size(); first = end) {
    double weight = 0;
    Vec3 normals{};
    for (; end < parts.size() && parts[end].patch == parts[first].patch; ++end) {
      weight += parts[end].weight;
      normals = normals + parts[end].normals;
    }
    for (Index k = first; k < end; ++k)
      facets.emplace_back(parts[k].facet).share = static_cast<float>(parts[k].weight / weight);
    const Vec3 mean = unit(normals);
    patches.push_back({first, end, static_cast<float>(mean[0]), static_cast<float>(mean[1]),
                       static_cast<float>(mean[2]), static_cast<float>(weight)});
  }
  corners = group_corners(facets, surface.moving_points);
  if (facets.empty()) return;
  double area = 0;
  double squares = 0;
  Point mean;
  for (const NormalPatch& patch : patches) {
    const Point base{facets[patch.first].base.x, facets[patch.first].base.y};
    const Point wanted = -1.0 / patch.z * Point{patch.x, patch.y};
    // This is the part of the normal that the field has to supply.
    const Point turn = Point{patch.x, patch.y} + 1 / std::sqrt(1 + dot(base, base)) * base;
    area += patch.share;
    squares += patch.share * dot(turn, turn);
    mean = mean + patch.share * turn;
    tilt = tilt + patch.share * (wanted - base);
  }
  const double variance = max_of((squares - dot(mean, mean) / area) / area, kLeastVariance);
  for (NormalPatch& patch : patches) patch.share /= static_cast<float>(area * variance);
  slope_stiffness = surface.displacement * surface.displacement / variance;
  tilt = 1 / area * tilt;
}

}  // namespace bumpfit

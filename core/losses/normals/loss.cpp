#include "core/losses/normals/loss.hpp"

#include "core/base/keys.hpp"
#include "core/geometry/subdivider.hpp"
#include "core/losses/placed_picture.hpp"

namespace bumpfit {
namespace {

struct NormalsSettings final : LossSettings {
  PlacementKeys placement;
  NormalKeys reading;

  void declare(Keys& keys, LossSpec& entry) override {
    keys.file("target", entry.target.name, "A normal map, or an array of normals or slopes.",
              required("\"normals.png\""));
    keys.file("mask", entry.mask.name, "A raster of weights.");
    placement.declare(keys);
    reading.declare(keys);
  }

  [[nodiscard]] PictureOptions picture_options() const override { return reading.options(); }

  [[nodiscard]] std::shared_ptr<const LossSettings> completed_by(const Input& target,
                                                                 Notes& notes) const override {
    auto completed = std::make_shared<NormalsSettings>(*this);
    completed->reading.complete(target, notes);
    return completed;
  }

  [[nodiscard]] std::optional<ImpliedMesh> implied_mesh(const Input& target) const override {
    const auto* pixels = std::get_if<Pixels>(&target.data);
    if (pixels == nullptr || pixels->columns < 2 || pixels->rows < 2) return {};
    return ImpliedMesh{placement.implied_grid({pixels->columns, pixels->rows, {}})};
  }

  [[nodiscard]] PreparedLoss prepare(const LossContext& context) const override {
    if (context.surface.triangles.empty())
      context.fail(
          "", "normals belong to faces, but the mesh has none facing up; use a mesh or a grid");
    const NormalMap map = read_normal_map(context, placement, reading);
    const auto loss = std::make_shared<NormalsLoss>(map, context.surface, context.domain.spacing);
    if (!loss->sees_surface()) {
      context.fail(".target",
                   context.entry().target.name +
                       R"( has no normal over the mesh; check "spacing", "origin" and "mask")");
    }
    return {loss, loss->hints(), inspect_normals(map, context.domain.spacing)};
  }
};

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
  const double pixel = min_of(map.placement.spacing.x, map.placement.spacing.y);
  // A facet that holds less than about two samples would show the steps between them.
  const bool is_by_facet = 2 * pixel <= spacing;
  // Pieces this long, along their diagonal, let every sample count, or follow a pixel's outline.
  const Subdivider pieces(surface, (is_by_facet ? 1.5 : 0.75) * pixel,
                          kMostPiecesPerPixel * static_cast<double>(map.weights.values.size()));
  std::vector<PatchPart> parts;
  pieces.for_each_piece([&](const Piece& piece) {
    const std::optional<std::size_t> nearest = map.nearest(piece.middle);
    if (!nearest || map.sample_at(*nearest).weight == 0) return;
    const auto [normal, weight] = map.sample_at(*nearest);
    const std::size_t patch = is_by_facet ? piece.triangle : *nearest;
    std::size_t k = parts.size();
    while (k > 0 && parts[k - 1].triangle == piece.triangle && parts[k - 1].patch != patch) --k;
    const bool is_new = k == 0 || parts[k - 1].triangle != piece.triangle;
    PatchPart& part =
        is_new ? parts.emplace_back(PatchPart{patch, piece.triangle, piece.facet}) : parts[k - 1];
    part.weight += weight * piece.facet.share;
    part.normals = part.normals + weight * piece.facet.share * normal;
  });
  std::ranges::stable_sort(parts, {}, &PatchPart::patch);
  return parts;
}

}  // namespace

const LossType NormalsLoss::kType{.name = "normals",
                                  .about = "Follow measured normals.",
                                  .settings = new_settings<NormalsSettings>,
                                  .target = Target::kPicture};

void NormalsLoss::make_patches(const NormalMap& map, const MovingSurface& surface, double spacing) {
  const std::vector<PatchPart> parts = patch_parts(map, surface, spacing);
  for (Index first = 0, end = 0; first < parts.size(); first = end) {
    double weight = 0;
    Vec3 normals{};
    for (; end < parts.size() && parts[end].patch == parts[first].patch; ++end) {
      weight += parts[end].weight;
      normals = normals + parts[end].normals;
    }
    for (Index k = first; k < end; ++k)
      facets_.emplace_back(PatchFacet{parts[k].facet}).facet.share =
          static_cast<float>(parts[k].weight / weight);
    const Vec3 mean = unit(normals);
    patches_.push_back({first, end, static_cast<float>(mean[0]), static_cast<float>(mean[1]),
                        static_cast<float>(mean[2]), static_cast<float>(weight)});
  }
  corners_ = group_corners(facets_, surface.moving_points);
}

NormalsLoss::NormalsLoss(const NormalMap& map, const MovingSurface& surface, double spacing) {
  // A flat target still needs a scale, and gets that of slopes of a thousandth.
  constexpr double kLeastVariance = 1e-6;
  make_patches(map, surface, spacing);
  if (facets_.empty()) return;
  double area = 0;
  double squares = 0;
  Point mean;
  Point tilt;
  for (const NormalPatch& patch : patches_) {
    const Point base{facets_[patch.first].facet.base.x, facets_[patch.first].facet.base.y};
    const Point wanted = -1.0 / patch.z * Point{patch.x, patch.y};
    // This is the part of the normal that the field has to supply.
    const Point turn = Point{patch.x, patch.y} + 1 / std::sqrt(1 + dot(base, base)) * base;
    area += patch.share;
    squares += patch.share * dot(turn, turn);
    mean = mean + patch.share * turn;
    tilt = tilt + patch.share * (wanted - base);
  }
  const double variance = max_of((squares - dot(mean, mean) / area) / area, kLeastVariance);
  for (NormalPatch& patch : patches_) patch.share /= static_cast<float>(area * variance);
  slope_stiffness_ = surface.displacement * surface.displacement / variance;
  tilt_ = 1 / area * tilt;
}

}  // namespace bumpfit

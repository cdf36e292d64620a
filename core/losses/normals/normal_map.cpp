#include "core/losses/normals/normal_map.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/base/groups.hpp"
#include "core/base/keys.hpp"
#include "core/losses/placed_picture.hpp"

namespace bumpfit {
namespace {

constexpr Names<bool, 2> kGreenNames = {{{"up", true}, {"down", false}}};
constexpr Names<bool, 2> kGroundNames = {{{"missing", true}, {"normals", false}}};

void read_channel_axes(const Node& node, ChannelAxes& axes) {
  constexpr const char* kExpected = R"(a list with each of x, y and z, such as ["x", "z", "-y"])";
  if (!node.is_list() || node.items().size() != 3) node.fail_kind(kExpected);
  std::ranges::transform(node.items(), axes.begin(),
                         [](const Node& item) { return item.choice(kChannelAxisNames); });
  if (!std::ranges::is_permutation(axes, kUsualAxes, {}, [](int axis) { return std::abs(axis); }))
    node.fail(std::string("must be ") + kExpected);
}

constexpr as::Form<ChannelAxes> kAxisList = {
    read_channel_axes,
    [] { return as::list(as::Choice(kChannelAxisNames).schema(), 3, 3, R"(["x", "z", "-y"])"); },
    [](const ChannelAxes& axes) {
      return Json(mapped(axes, [](int axis) { return name_in(kChannelAxisNames, axis); }));
    }};

NormalEncoding checked_encoding(const Pixels& pixels, const NormalsSettings& keys,
                                const std::string& name) {
  if (pixels.channels == 2 && !pixels.floats.empty()) return NormalEncoding::kVectors;
  if (pixels.channels < 3) {
    throw InputError(name,
                     "is grey, but normals need three colours, or two slopes for each sample; "
                     R"(a height map needs "type": "height")");
  }
  if (const auto encoding = keys.encoding ? keys.encoding : encoding_of(pixels)) return *encoding;
  throw InputError(name,
                   "is not a normal map: its colours do not stand for vectors of length 1, as "
                   R"((r, g, b) = (n + 1) / 2 would under a usual gamma; if it is one, save it )"
                   R"(without a gamma, or set "encoding")");
}

}  // namespace

void NormalsSettings::declare(Keys& keys, LossSpec& entry) {
  keys.file("target", entry.target.name, "A normal map, or an array of normals or slopes.",
            required("\"normals.png\""));
  keys.file("mask", entry.mask.name, "A raster of weights.");
  placement.declare(keys);
  keys("green", green_is_up, as::Choice(kGreenNames),
       "Whether the second channel points to the picture's top.");
  keys("encoding", encoding, as::Choice(kNormalEncodingNames),
       "The curve that was applied to (n + 1) / 2, or vectors for n itself. By default the one "
       "that gives normals of length 1.");
  keys("axes", axes, kAxisList, "What the three channels hold.");
  keys("ground", drops_ground, as::Choice(kGroundNames),
       "Whether a plain ground round an object is left out or fitted.", written_if(!drops_ground));
  ignore_key(keys, ignored);
  if (keys.has("axes") && !green_is_up) keys.fail("green", R"(does not go with "axes"; keep one)");
}

void NormalsSettings::complete(const Input& target, Notes& notes) {
  const auto* pixels = std::get_if<Pixels>(&target.data);
  if (encoding || pixels == nullptr || pixels->channels < 3) return;
  const NormalEncoding found = encoding_of(*pixels).value_or(NormalEncoding::kLinear);
  if (found == NormalEncoding::kLinear || found == NormalEncoding::kVectors) return;
  encoding = found;
  notes.remarks.push_back(
      fmt::format(R"({}: its normals have length 1 under "encoding": "{}", so it is read that way)",
                  target.name, name_in(kNormalEncodingNames, found)));
}

std::optional<ImpliedMesh> NormalsSettings::implied_mesh(const Input& target) const {
  const auto* pixels = std::get_if<Pixels>(&target.data);
  if (pixels == nullptr || pixels->columns < 2 || pixels->rows < 2) return {};
  return ImpliedMesh{placement.implied_grid({pixels->columns, pixels->rows, {}})};
}

std::optional<std::size_t> NormalMap::nearest(Point p) const {
  const Placement& placement = weights.placement.value();
  const double column = std::round((p.x - placement.origin.x) / placement.spacing.x);
  const double row = static_cast<double>(weights.rows - 1) -
                     std::round((p.y - placement.origin.y) / placement.spacing.y);
  if (!(column >= 0 && column < static_cast<double>(weights.columns) && row >= 0 &&
        row < static_cast<double>(weights.rows)))
    return std::nullopt;
  return static_cast<std::size_t>(row) * weights.columns + static_cast<std::size_t>(column);
}

NormalMap read_normal_map(const LossContext& context, const NormalsSettings& keys) {
  const std::string& name = context.entry().target.name;
  const Pixels& pixels = target_pixels(context);
  if (pixels.columns < 2 || pixels.rows < 2) throw InputError(name, "needs at least 2 x 2 normals");
  if (pixels.orientation != 1) {
    throw InputError(name,
                     "is stored turned or mirrored, which leaves the sense of its normals in "
                     R"(doubt; save it upright, or set "ignore": ["orientation"])");
  }
  std::vector<Vec3> normals =
      unit_vectors(pixels, checked_encoding(pixels, keys, name), keys.drops_ground);
  const ChannelAxes axes = keys.axes.value_or(ChannelAxes{1, keys.green_is_up ? 2 : -2, 3});
  turn_to_axes(normals, axes);
  Raster weights{pixels.columns, pixels.rows, std::vector(normals.size(), 1.0)};
  if (const auto mask = mask_of(context))
    weights.values = keys.placement.weights_of_samples(*mask, weights, context);
  const auto drop_missing = [&](bool drops_averted) {
    for (std::size_t i = 0; i < normals.size(); ++i) {
      if (drops_averted && !(normals[i][2] > kLeastUpward)) weights.values[i] = 0;
      if (weights.values[i] == 0) normals[i] = {NAN, NAN, NAN};
    }
  };
  // Stated axes settle which way is up, and so which normals face away.
  drop_missing(keys.axes.has_value());
  if (const auto doubt = doubt_about_axes(normals, pixels.columns, axes)) {
    if (!keys.axes) throw InputError(name, *doubt);
    if (context.fits) context.notes.failures.push_back(name + ": " + *doubt);
  }
  drop_missing(true);
  weights.placement = keys.placement.place(weights, context);
  return {std::move(normals), std::move(weights)};
}

}  // namespace bumpfit

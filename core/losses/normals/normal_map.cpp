#include "core/losses/normals/normal_map.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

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
      Json list;
      for (const int axis : axes) list.push_back(name_in(kChannelAxisNames, axis));
      return list;
    }};

NormalEncoding checked_encoding(const Pixels& pixels, const NormalKeys& keys,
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

void NormalKeys::declare(Keys& keys) {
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

void NormalKeys::complete(const Input& target, Notes& notes) {
  const auto* pixels = std::get_if<Pixels>(&target.data);
  if (encoding || pixels == nullptr || pixels->channels < 3) return;
  const NormalEncoding found = encoding_of(*pixels).value_or(NormalEncoding::kLinear);
  if (found == NormalEncoding::kLinear || found == NormalEncoding::kVectors) return;
  encoding = found;
  notes.remarks.push_back(
      fmt::format(R"({}: its normals have length 1 under "encoding": "{}", so it is read that way)",
                  target.name, name_in(kNormalEncodingNames, found)));
}

ChannelAxes NormalKeys::channel_axes() const {
  return axes.value_or(ChannelAxes{1, green_is_up ? 2 : -2, 3});
}

NormalMap::Sample NormalMap::sample_at(std::size_t i) const {
  return {{components[0].values[i], components[1].values[i], components[2].values[i]},
          weights.values[i]};
}

std::optional<std::size_t> NormalMap::nearest(Point p) const {
  const double column = std::round((p.x - placement.origin.x) / placement.spacing.x);
  const double row = static_cast<double>(weights.rows - 1) -
                     std::round((p.y - placement.origin.y) / placement.spacing.y);
  if (!(column >= 0 && column < static_cast<double>(weights.columns) && row >= 0 &&
        row < static_cast<double>(weights.rows)))
    return std::nullopt;
  return static_cast<std::size_t>(row) * weights.columns + static_cast<std::size_t>(column);
}

Point NormalMap::place_of(std::size_t i) const {
  const std::size_t from_bottom = weights.rows - 1 - i / weights.columns;
  return placement.origin + Point{static_cast<double>(i % weights.columns) * placement.spacing.x,
                                  static_cast<double>(from_bottom) * placement.spacing.y};
}

NormalMap read_normal_map(const LossContext& context, const PlacementKeys& placement,
                          const NormalKeys& keys) {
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
  turn_to_axes(normals, keys.channel_axes());
  NormalMap map;
  map.weights = {pixels.columns, pixels.rows, std::vector(pixels.columns * pixels.rows, 1.0)};
  if (const auto mask = mask_of(context))
    map.weights.values = placement.weights_of_samples(*mask, map.weights, context);
  constexpr Vec3 kMissing{NAN, NAN, NAN};
  for (std::size_t i = 0; i < normals.size(); ++i) {
    // Stated axes settle which way is up, and so which normals face away.
    if (map.weights.values[i] == 0 || (keys.axes && normals[i][2] <= kLeastUpward))
      normals[i] = kMissing;
  }
  if (const auto doubt = doubt_about_axes(normals, pixels.columns, keys.channel_axes())) {
    if (!keys.axes) throw InputError(name, *doubt);
    if (context.fits) context.notes.failures.push_back(name + ": " + *doubt);
  }
  map.components.fill(map.weights);
  for (std::size_t i = 0; i < normals.size(); ++i) {
    const bool is_seen = normals[i][2] > kLeastUpward;
    if (!is_seen) map.weights.values[i] = 0;
    for (std::size_t k = 0; k < kMissing.size(); ++k)
      map.components[k].values[i] = is_seen ? normals[i][k] : NAN;
  }
  map.placement = placement.place(map.weights, context);
  return map;
}

}  // namespace bumpfit

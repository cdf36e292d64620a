// A source of light, from its keys to the light that it puts a part in. sources/ has the kinds.
#pragma once

#include <cmath>
#include <functional>
#include <memory>
#include <optional>

#include "core/optics/photometry.hpp"

namespace bumpfit {

/// Light without a size: a point that shines or, without a position, parallel rays.
struct Emitter {
  Vec3 direction{0, 0, 1};  ///< The rays follow this unit vector. A point's leads to the part.
  std::optional<Vec3> position{};

  [[nodiscard]] bool is_upright() const {
    return !position && direction[0] == 0 && direction[1] == 0;
  }
};

/// Puts a place or a direction into the words of the part's sheet.
struct Wording {
  std::string units;  ///< This follows each length.
  std::function<std::string(const Vec3&)> place, direction;
};

/// A source in the bench's coordinates. As an Emitter it is the source's middle.
struct Light : Emitter {
  /// Errors name these two keys, for a source in the wrong place and for one that is too large.
  std::string place_key{}, size_key{};
  std::function<std::string(const Wording&)> describe{};  ///< It returns a sentence for part.md.
  /// Maps the unit square onto the source, so that equal areas shine equally. The emitters are all
  /// points or all parallel, as the middle is. A source without a size leaves this empty.
  std::function<Emitter(Point)> emitter_at{};
  /// Returns the intensity of a point along a unit vector, where less than 0 counts as dark. A
  /// source that shines evenly leaves this empty.
  std::function<double(const Vec3&)> emission{};
  double flux = 4 * kPi;  ///< This is the integral of a point's intensity over all directions.
  std::optional<double> lumens{};  ///< For parallel light they are those that meet the part.

  [[nodiscard]] bool has_size() const { return emitter_at != nullptr; }
  /// It is never quite 0, so that one intensity can be divided by another.
  [[nodiscard]] double intensity(const Vec3& way) const {
    return emission ? std::max(emission(way), 1e-10 * flux) : 1;
  }
  /// Returns emitters that cover the source evenly, or just the middle if it has no size.
  [[nodiscard]] std::vector<Emitter> emitters(int count) const;
};

/// What a source is set up against.
struct Mounting {
  Vec3 middle;   ///< This is the middle of the part's top, in the bench's coordinates.
  Axis up;       ///< upright(vector, up) takes a key's vector to the bench's coordinates.
  double sense;  ///< Light travels up (1) into a lens, and down (-1) onto a mirror.
  const Photometry* table = nullptr;  ///< It holds the source's `table`, if that names a file.
};

class Keys;
namespace as {
template <class T>
struct Form;
}

/// The keys of one kind of source. A derived class also has `kKey`, the key that chooses it.
class Source {
 public:
  virtual ~Source() = default;

  virtual void declare(Keys& keys) = 0;
  [[nodiscard]] virtual Light light(const Mounting& mounting) const = 0;

  std::string table;  ///< A source may declare this, the file of a table of its emission.
};

/// Declares the keys of any source. Only reading changes it, to the kind that the keys choose.
void source_keys(Keys& keys, std::shared_ptr<Source>& source);
/// Returns the source that no key chooses.
std::shared_ptr<Source> usual_source();

/// Returns an even map from the unit square to a disc about the origin, across a unit vector.
inline auto disc_across(const Vec3& axis, double radius) {
  const Vec3 first = unit(cross(axis, std::abs(axis[0]) < 0.9 ? Vec3{1, 0, 0} : Vec3{0, 1, 0}));
  return [=, second = cross(axis, first)](Point u) {
    const double turn = 2 * kPi * u.y;
    return radius * std::sqrt(u.x) * (std::cos(turn) * first + std::sin(turn) * second);
  };
}

void lumens_key(Keys& keys, std::optional<double>& lumens);

extern const as::Form<Vec3> kDirection;  ///< This is a vector of any length but 0.

}  // namespace bumpfit

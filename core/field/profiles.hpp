// The radial profiles, as functions of q = rho^2, with their derivatives.
//
// A profile is a struct with
//   kName, kReach    its name in a config; the rho beyond which it is zero or may be skipped
//   kCompact         true if it is zero from rho = 1 on; it is then only called with q <= 1
//   value(q, args)
//   derivative(q, value, args)   d value / d q, finite everywhere
// and an entry in `Profiles` below.
#pragma once

#include <string_view>

#include "core/base/cubic_table.hpp"
#include "core/base/portable.hpp"

namespace bumpfit {

template <class T>
struct ProfileArgs {
  T bulge;  ///< It sets the shape of a cap. See kLeastBulge.
  View<const Cubic<typename LaneOf<T>::Type>> table;
};

/// Within this rho a pointed tip's pull on its center fades, so the tip itself has no gradient.
inline constexpr double kTipRadius = 1e-4;

/// 1 / (2 rho) turns a derivative by rho into one by q.
template <class T>
BUMPFIT_INLINE T half_inverse(T rho) {
  return T(0.5) / max_of(rho, T(kTipRadius));
}

struct CompactProfile {
  static constexpr bool kCompact = true;
  static constexpr double kReach = 1;
};

struct Gaussian {
  static constexpr std::string_view kName = "gaussian";
  static constexpr bool kCompact = false;
  static constexpr double kReach = 5.2566;  // The value is under 1e-6 from here on.

  template <class T>
  static BUMPFIT_INLINE T value(T q, const ProfileArgs<T>&) {
    return bell(q);
  }
  template <class T>
  static BUMPFIT_INLINE T derivative(T, T value, const ProfileArgs<T>&) {
    return T(-0.5) * value;
  }
};

struct InverseQuadratic {
  static constexpr std::string_view kName = "inverse_quadratic";
  static constexpr bool kCompact = false;
  static constexpr double kReach = kInfinity;

  template <class T>
  static BUMPFIT_INLINE T value(T q, const ProfileArgs<T>&) {
    return T(1) / (T(1) + q);
  }
  template <class T>
  static BUMPFIT_INLINE T derivative(T, T value, const ProfileArgs<T>&) {
    return -(value * value);
  }
};

struct Wendland : CompactProfile {
  static constexpr std::string_view kName = "wendland";

  template <class T>
  static BUMPFIT_INLINE T value(T q, const ProfileArgs<T>&) {
    const T rho = square_root(q);
    const T square = (T(1) - rho) * (T(1) - rho);
    return square * square * mul_add(T(4), rho, T(1));
  }
  template <class T>
  static BUMPFIT_INLINE T derivative(T q, T, const ProfileArgs<T>&) {
    const T rest = T(1) - square_root(q);
    return T(-10) * rest * rest * rest;
  }
};

struct Cosine : CompactProfile {
  static constexpr std::string_view kName = "cosine";

  /// The half-angle form does not cancel near the rim.
  template <class T>
  static BUMPFIT_INLINE T value(T q, const ProfileArgs<T>&) {
    const T half = cosine(T(kPi / 2) * square_root(q));
    return half * half;
  }
  template <class T>
  static BUMPFIT_INLINE T derivative(T q, T, const ProfileArgs<T>&) {
    const T rho = square_root(q);
    return T(-kPi / 2) * sine(T(kPi) * rho) * half_inverse(rho);
  }
};

struct Paraboloid : CompactProfile {
  static constexpr std::string_view kName = "paraboloid";

  template <class T>
  static BUMPFIT_INLINE T value(T q, const ProfileArgs<T>&) {
    return T(1) - q;
  }
  template <class T>
  static BUMPFIT_INLINE T derivative(T, T, const ProfileArgs<T>&) {
    return T(-1);
  }
};

struct Cone : CompactProfile {
  static constexpr std::string_view kName = "cone";

  template <class T>
  static BUMPFIT_INLINE T value(T q, const ProfileArgs<T>&) {
    return T(1) - square_root(q);
  }
  template <class T>
  static BUMPFIT_INLINE T derivative(T q, T, const ProfileArgs<T>&) {
    return -half_inverse(square_root(q));
  }
};

/// This form avoids the sphere's radius, which is infinite at amplitude 0. It needs bulge <= 1.
struct SphericalCap : CompactProfile {
  static constexpr std::string_view kName = "spherical_cap";

  template <class T>
  static BUMPFIT_INLINE T value(T q, const ProfileArgs<T>& args) {
    return T(1) - T(2) * q / (T(1) + args.bulge + root(q, args.bulge));
  }
  template <class T>
  static BUMPFIT_INLINE T derivative(T q, T, const ProfileArgs<T>& args) {
    return T(-2) * half_inverse(root(q, args.bulge));
  }
  /// Returns d value / d bulge.
  template <class T>
  static BUMPFIT_INLINE T bulge_derivative(T q, const ProfileArgs<T>& args) {
    const T r = root(q, args.bulge);
    const T sum = T(1) + args.bulge + r;
    return T(4) * q * (sum - T(2) * q) * half_inverse(r) / (sum * sum);
  }

 private:
  template <class T>
  static BUMPFIT_INLINE T root(T q, T bulge) {
    return square_root(mul_add(T(4) * bulge, T(1) - q, (T(1) - bulge) * (T(1) - bulge)));
  }
};

/// The sphere's formula is exact for every conic, whose constant enters only through the bulge.
struct ConicCap : SphericalCap {
  static constexpr std::string_view kName = "conic_cap";
};

/// This is the profile that the engines are compiled for in place of the given one.
template <class Profile>
using FormulaOf = std::conditional_t<std::is_same_v<Profile, ConicCap>, SphericalCap, Profile>;

/// The user's own table or formula.
struct Tabulated : CompactProfile {
  static constexpr std::string_view kName = "table";

  template <class T>
  static BUMPFIT_INLINE T value(T q, const ProfileArgs<T>& args) {
    const TablePlace<T> place = locate(args.table, square_root(q));
    return place.cubic.value(place.t);
  }
  template <class T>
  static BUMPFIT_INLINE T derivative(T q, T, const ProfileArgs<T>& args) {
    const T rho = square_root(q);
    const TablePlace<T> place = locate(args.table, rho);
    const auto intervals = static_cast<typename LaneOf<T>::Type>(args.table.size());
    return place.cubic.derivative(place.t) * T(intervals) * half_inverse(rho);
  }
};

/// A profile's position in `Profiles`.
using ProfileId = int;

template <class First, class... Rest>
struct ProfileList {
  static constexpr ProfileId kCount = 1 + sizeof...(Rest);

  template <class Profile>
  static BUMPFIT_INLINE constexpr ProfileId id_of() {
    if constexpr (std::is_same_v<Profile, First>) {
      return 0;
    } else {
      return 1 + ProfileList<Rest...>::template id_of<Profile>();
    }
  }

  /// Returns visitor(FormulaOf<Profile>{}) for the profile with this id.
  template <class Visitor>
  static BUMPFIT_INLINE auto visit(ProfileId id, const Visitor& visitor) {
    if constexpr (sizeof...(Rest) > 0) {
      if (id > 0) return ProfileList<Rest...>::visit(id - 1, visitor);
    }
    return visitor(FormulaOf<First>{});
  }
};

using Profiles = ProfileList<Gaussian, InverseQuadratic, Wendland, Cosine, Paraboloid, Cone,
                             SphericalCap, ConicCap, Tabulated>;

template <class Profile>
inline constexpr ProfileId kProfileId = Profiles::id_of<Profile>();

/// Returns the profile at any q >= 0.
template <class Profile, class T>
BUMPFIT_INLINE T profile_value(T q, const ProfileArgs<T>& args) {
  if constexpr (Profile::kCompact) {
    return choose(q < T(1), Profile::value(min_of(q, T(1)), args), T(0));
  } else {
    return Profile::value(q, args);
  }
}

template <class Profile, class T>
BUMPFIT_INLINE auto within_reach(T q) {
  return q < T(Profile::kReach * Profile::kReach);
}

}  // namespace bumpfit

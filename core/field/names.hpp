// The words for a field's choices.
#pragma once

#include "core/base/names.hpp"
#include "core/field/field.hpp"

namespace bumpfit {

inline constexpr Names<Reduce, 3> kReduceNames = {
    {{"sum", Reduce::kSum}, {"max", Reduce::kMax}, {"min", Reduce::kMin}}};
inline constexpr Names<Kind, 7> kKindNames = {{{"center", kCenter},
                                               {"amplitude", kAmplitude},
                                               {"radius", kRadius},
                                               {"angle", kAngle},
                                               {"offset", kOffset},
                                               {"tilt", kTilt},
                                               {"conic", kConic}}};

template <class... Profile>
constexpr auto names_of_profiles(ProfileList<Profile...>) {
  return Names<ProfileId, sizeof...(Profile)>{{{Profile::kName, kProfileId<Profile>}...}};
}
inline constexpr auto kProfileNames = names_of_profiles(Profiles{});

}  // namespace bumpfit

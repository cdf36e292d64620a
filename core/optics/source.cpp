#include "core/optics/source.hpp"

#include <cmath>

#include "core/base/groups.hpp"
#include "core/base/text.hpp"
#include "core/optics/registry.hpp"

namespace bumpfit {
namespace {

struct SourceKind {
  const char* key;
  std::shared_ptr<Source> blank;
};

std::vector<SourceKind> source_kinds() {
  std::vector<SourceKind> kinds;
  for_each_source([&]<class Kind>(const Kind*) {
    kinds.push_back({Kind::kKey, std::make_shared<Kind>()});
  });
  return kinds;
}

Json keys_of_kind(const SourceKind& kind) {
  return Keys::schema<Source*>(
      kind.blank.get(), [](Keys& keys, Source*& source) { source->declare(keys); })["properties"];
}

}  // namespace

constexpr as::Form<Vec3> kDirection = {[](const Node& node, Vec3& direction) {
                                         as::kVector.read(node, direction);
                                         if (!is_finite(1 / length(direction) + length(direction)))
                                           node.fail("has no direction; use one such as [0, 0, 1]");
                                       },
                                       [] { return as::kVector.schema(); }};

void lumens_key(Keys& keys, std::optional<double>& lumens) {
  keys("lumens", lumens, as::kPositive,
       "A lamp's whole flux, or that of a beam on the part. It gives the report lux.");
}

std::shared_ptr<Source> usual_source() { return source_kinds().back().blank; }

void source_keys(Keys& keys, std::shared_ptr<Source>& source) {
  if (keys.is_writing()) return source->declare(keys);
  const std::vector<SourceKind> kinds = source_kinds();
  if (!keys.is_reading()) {
    for (const SourceKind& kind : kinds) kind.blank->declare(keys);
    return;
  }
  const SourceKind& chosen = *std::find_if(
      kinds.begin(), kinds.end() - 1, [&](const SourceKind& kind) { return keys.has(kind.key); });
  const Json own = keys_of_kind(chosen);
  for (const SourceKind& other : kinds) {
    for (const Json theirs = keys_of_kind(other); const auto& key : theirs.items()) {
      if (!keys.has(key.key().c_str()) || own.contains(key.key())) continue;
      keys.fail(key.key().c_str(),
                &other < &chosen ? "needs " + in_quotes(other.key) + "; add that, or remove this"
                                 : "does not go with " + in_quotes(chosen.key) + "; keep one");
    }
  }
  source = chosen.blank;
  source->declare(keys);
}

std::vector<Emitter> Light::emitters(int count) const {
  if (!has_size()) return {*this};
  return by_index(count, [&](int k) {
    return emitter_at({(k + 0.5) / count, std::fmod(std::numbers::phi * k, 1)});
  });
}

}  // namespace bumpfit

#include "core/io/migration/migration.hpp"

namespace bumpfit {

void migrate_meshes(const OldConfig&) {}

}  // namespace bumpfit

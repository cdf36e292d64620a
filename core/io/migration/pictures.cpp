#include "core/io/migration/migration.hpp"

namespace bumpfit {

void migrate_pictures(const OldConfig&) {}

}  // namespace bumpfit

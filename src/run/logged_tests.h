// The failed tests of a lit log, as the bad end has them.
//
// The user's working tree may be edited, bare or at another commit, and a test reads its suite's files from
// all over the tree. So the tests run in a checkout of their own, which is named after the commit.
#pragma once

#include "recipes/lit/lit_log.h"
#include "src/run/request.h"

namespace bisect {

// Adds their recipes, and what building them takes. Without a repository they are the current folder's.
void add_logged_tests(Request& request, const std::vector<FailedTest>& tests, const RecipeSource& source,
                      const InCheckout& in_checkout);

// For a run that goes on later. Another run may have taken its checkout meanwhile.
void restore_logged_tests(const Request& request);

void drop_idle_test_checkouts(const Home& home);

}  // namespace bisect

#include "src/cli/program.h"

int main(int argc, char** argv) { return bisect::run_program({argv + 1, argv + argc}); }

#include "Vreplay.h"

int main()
{
    Vreplay bench;
    for (bench.clock = 0; !Verilated::gotFinish(); bench.clock = !bench.clock)
        bench.eval();
}

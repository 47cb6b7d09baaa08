// Stands where the PCIe core would: an AXI master around the Verilated `pipeline`, behind the four
// calls of a link. The card's clock runs only during a call.

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "Vpipeline.h"
#include "verilated.h"
#if VM_TRACE
#include "verilated_vcd_c.h"
#endif

#define EXPORT extern "C" __attribute__((visibility("default")))

namespace {

enum Answer { OKAY, REFUSED, HUNG };

constexpr uint64_t BUS_BYTES = sizeof(Vpipeline::s_axi_rdata);
constexpr uint64_t BURST_BYTES = 512;  // the read-request size that XDMA's driver sets
constexpr int POLL_CLOCKS = 256;       // about what a register read takes over PCIe
constexpr int HUNG_CLOCKS = 1 << 16;   // of silence from a card that has nothing else to do

// Walks a block of card memory in pieces that cross no multiple of `size`.
struct Pieces {
    uint64_t at, end, size;

    bool more() const { return at < end; }
    uint64_t bytes() const { return std::min(end, (at / size + 1) * size) - at; }
    uint8_t axi_len() const { return (at % BUS_BYTES + bytes() - 1) / BUS_BYTES; }
    void next() { at += bytes(); }
};

struct Context : VerilatedContext {
    Context() {
        threads(1);
        traceEverOn(VM_TRACE);
    }
};

struct Card {
    Context context;
    Vpipeline top{&context};
    uint64_t edges = 0;
    int silence = 0;
#if VM_TRACE
    VerilatedVcdC waveform;
#endif

    // Every output of the card comes from its registers alone, so a handshake can be read off
    // before the clock that completes it.
    void tick() {
        for (int level : {0, 1}) {
            top.clock = level;
            top.eval();
#if VM_TRACE
            if (waveform.isOpen()) waveform.dump(edges++);
#endif
        }
        silence = top.busy ? 0 : silence + 1;
    }

    // Ends a call. The waveform is whole between calls, however the process ends.
    Answer finish(Answer answer) {
#if VM_TRACE
        waveform.flush();
#endif
        return answer;
    }

    bool hung() const { return silence > HUNG_CLOCKS; }

    // Clocks until a signal is high, and stops short of the clock that would act on it.
    bool await(const CData &signal) {
        for (silence = 0; !signal && !hung();) tick();
        return signal;
    }
};

}  // namespace

EXPORT void card_reset(Card *card) {
    card->top.reset = 1;
    card->tick();
    card->top.reset = 0;
}

EXPORT void card_close(Card *card) {
    Verilated::threadContextp(&card->context);
    card->top.final();
    delete card;
}

// Returns null if the waveform's file cannot be written.
EXPORT Card *card_open([[maybe_unused]] const char *waveform) {
    Card *card = new Card;
    Vpipeline &top = card->top;
#if VM_TRACE
    top.trace(&card->waveform, 99);
    card->waveform.open(waveform);
    if (!card->waveform.isOpen()) {
        card_close(card);
        return nullptr;
    }
#endif
    top.s_axi_awsize = top.s_axi_arsize = __builtin_ctz(BUS_BYTES);
    top.s_axi_awburst = top.s_axi_arburst = 1;  // incrementing
    top.s_axil_wstrb = 0xf;
    top.s_axi_bready = top.s_axi_rready = top.s_axil_bready = top.s_axil_rready = 1;
    card_reset(card);
    return card;
}

EXPORT Answer card_read_register(Card *card, uint32_t address, uint32_t *value) {
    Vpipeline &top = card->top;
    for (int i = 0; i < POLL_CLOCKS && top.busy; i++) card->tick();
    top.s_axil_araddr = address & 0xfffff;
    top.s_axil_arvalid = 1;
    if (!card->await(top.s_axil_arready)) return HUNG;
    card->tick();
    top.s_axil_arvalid = 0;
    if (!card->await(top.s_axil_rvalid)) return HUNG;
    *value = top.s_axil_rdata;
    Answer answer = top.s_axil_rresp ? REFUSED : OKAY;
    card->tick();
    return card->finish(answer);
}

EXPORT Answer card_write_register(Card *card, uint32_t address, uint32_t value) {
    Vpipeline &top = card->top;
    top.s_axil_awaddr = address & 0xfffff;
    top.s_axil_wdata = value;
    top.s_axil_awvalid = top.s_axil_wvalid = 1;
    if (!card->await(top.s_axil_awready)) return HUNG;
    card->tick();
    top.s_axil_awvalid = top.s_axil_wvalid = 0;
    if (!card->await(top.s_axil_bvalid)) return HUNG;
    card->tick();
    return card->finish(OKAY);  // a posted write tells nothing
}

EXPORT Answer card_read_block(Card *card, uint64_t address, uint8_t *out, uint64_t size) {
    Vpipeline &top = card->top;
    Pieces bursts{address, address + size, BURST_BYTES}, beats{address, address + size, BUS_BYTES};
    Answer answer = OKAY;
    for (card->silence = 0; beats.more(); card->tick()) {
        if (card->hung()) return HUNG;
        if ((top.s_axi_arvalid = bursts.more())) {
            top.s_axi_araddr = bursts.at;
            top.s_axi_arlen = bursts.axi_len();
            if (top.s_axi_arready) bursts.next();
        }
        if (top.s_axi_rvalid) {
            auto *word = reinterpret_cast<const uint8_t *>(top.s_axi_rdata.data());
            std::memcpy(out + (beats.at - address), word + beats.at % BUS_BYTES, beats.bytes());
            if (top.s_axi_rresp) answer = REFUSED;
            beats.next();
            card->silence = 0;
        }
    }
    return card->finish(answer);
}

EXPORT Answer card_write_block(Card *card, uint64_t address, const uint8_t *data, uint64_t size) {
    Vpipeline &top = card->top;
    Pieces bursts{address, address + size, BURST_BYTES}, beats{address, address + size, BUS_BYTES};
    Pieces unanswered = bursts;
    Answer answer = OKAY;
    for (card->silence = 0; unanswered.more(); card->tick()) {
        if (card->hung()) return HUNG;
        if ((top.s_axi_awvalid = bursts.more())) {
            top.s_axi_awaddr = bursts.at;
            top.s_axi_awlen = bursts.axi_len();
            if (top.s_axi_awready) bursts.next();
        }
        if ((top.s_axi_wvalid = beats.more())) {
            auto *word = reinterpret_cast<uint8_t *>(top.s_axi_wdata.data());
            std::memcpy(word + beats.at % BUS_BYTES, data + (beats.at - address), beats.bytes());
            top.s_axi_wstrb = ~0ull >> (64 - beats.bytes()) << beats.at % BUS_BYTES;
            uint64_t after = beats.at + beats.bytes();
            top.s_axi_wlast = after == beats.end || after % BURST_BYTES == 0;
            if (top.s_axi_wready) beats.next();
        }
        if (top.s_axi_bvalid) {
            if (top.s_axi_bresp) answer = REFUSED;
            unanswered.next();
            card->silence = 0;
        }
    }
    return card->finish(answer);
}

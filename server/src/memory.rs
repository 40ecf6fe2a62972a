//! The allocator, tuned for large documents.

use mimalloc::sys::{mi_option_arena_purge_immediate_size, mi_option_arena_reserve};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Runs before `main`, since the runtime allocates by then. It touches only the options, whose sizes are in KiB.
#[ctor::ctor(unsafe)]
fn tune() {
    // The largest texts are mapped apart, and under a cap on address space a large reserve leaves no room for them.
    mimalloc::option_set(mi_option_arena_reserve, 128 << 10);
    // The next keystroke in a huge function needs the same blocks again.
    mimalloc::option_set(mi_option_arena_purge_immediate_size, 1 << 20);
}

/// Gives free memory back to the system, which the allocator of an idle process would not.
pub fn release() {
    mimalloc::collect(true);
}

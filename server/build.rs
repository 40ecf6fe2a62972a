//! Finds the page of diagnostic codes, which is compiled into the program.
//!
//! A package holds only its own folder, so `diagnostics.md` here is a link that `cargo package` follows. A checkout on
//! Windows may have a stub in the place of a link, so a checkout reads the page itself.

fn main() {
    let in_checkout = std::path::Path::new("../docs/diagnostics.md").is_file();
    let page = if in_checkout { "../../docs/diagnostics.md" } else { "../diagnostics.md" };
    println!("cargo::rustc-env=DIAGNOSTICS_PAGE={page}");
    println!("cargo::rerun-if-changed=build.rs");
}

mod actions;
mod diagnostics;
mod edits;
mod fixture;
mod hover;
mod lowering;
mod stock_faults;

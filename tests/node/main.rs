//! The logic of the node program, run by bash in a folder that stands in for a machine. They need
//! no root.
//!
//! The machine's commands are fakes, so these tests show what the program decides. The lab shows
//! that it works.

mod backup;
mod clouds;
mod commands;
mod downloads;
mod engines;
mod founding;
mod head_start;
mod host;
mod loader;
mod node;
mod packages;
mod platform;
mod pool;
mod programs;
mod rendered;
mod root_volume;
mod shell_words;
mod status;
mod steps;
mod traces;

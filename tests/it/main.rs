mod cli;
mod fuzz;
mod specs;
mod support;

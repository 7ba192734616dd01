mod cli;
mod specs;
mod support;

mod specs;
mod support;

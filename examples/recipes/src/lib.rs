//! Compiles the manual's recipes, as doctests, against the libraries that they name.

#[cfg(doctest)]
#[doc = include_str!("../../../docs/recipes.md")]
mod recipes {}

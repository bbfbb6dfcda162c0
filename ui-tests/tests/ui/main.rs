//! What the compiler says to each mistake, and the correct programs that lie nearest to them.

mod accepted;
mod mistakes;

#[graceful::main(drain = "25s", grace = "30s")]
fn main() {}

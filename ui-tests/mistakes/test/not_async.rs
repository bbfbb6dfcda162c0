#[graceful::test(drain = "25s", grace = "30s")]
fn drains() {}

fn main() {}

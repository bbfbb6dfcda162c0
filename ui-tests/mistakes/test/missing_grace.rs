#[graceful::test(drain = "25s")]
async fn drains() {}

fn main() {}

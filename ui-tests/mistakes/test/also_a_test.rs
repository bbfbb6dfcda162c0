#[graceful::test(drain = "25s", grace = "30s")]
#[test]
async fn drains() {}

fn main() {}

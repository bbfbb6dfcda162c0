#[graceful::main(drain = "99999999999999999999s", grace = "30s")]
async fn main() {}

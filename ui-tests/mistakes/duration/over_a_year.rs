#[graceful::main(drain = "400days", grace = "30s")]
async fn main() {}

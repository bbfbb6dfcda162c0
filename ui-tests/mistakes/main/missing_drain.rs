#[graceful::main(grace = "30s")]
async fn main() {}

#[graceful::worker(every = "1m")]
async fn sweep() -> usize {
    0
}

fn main() {}

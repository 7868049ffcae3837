"""Chat with a language model, which streams its tokens. An empty line or the end of input quits."""

import argparse

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, TextStreamer

import lazytensor as lt
import lazytensor.torch


def ask() -> str:
    try:
        return input("you: ").strip()
    except EOFError:
        return ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--model", default="HuggingFaceTB/SmolLM2-135M-Instruct", help="a hub name or a folder"
    )
    parser.add_argument("--tokens", type=int, default=200, help="the longest answer")
    parser.add_argument("--sample", action="store_true", help="draw the tokens at random")
    options = parser.parse_args()
    if options.tokens < 1:
        parser.error("--tokens must be at least 1")

    tokenizer = AutoTokenizer.from_pretrained(options.model)
    if not tokenizer.chat_template:
        parser.error(f"{options.model} has no chat template; choose a model that is tuned for chat")
    model = AutoModelForCausalLM.from_pretrained(
        options.model, dtype=torch.float32, device_map="lazytensor"
    )
    messages = []
    while question := ask():
        messages.append({"role": "user", "content": question})
        prompt = tokenizer.apply_chat_template(
            messages, add_generation_prompt=True, return_tensors="pt", return_dict=True
        ).to(model.device)
        print("model: ", end="", flush=True)
        # The prompt and the cache grow, and nothing here pads them.
        tokens = model.generate(
            **prompt,
            max_new_tokens=options.tokens,
            do_sample=options.sample,
            streamer=TextStreamer(tokenizer, skip_prompt=True, skip_special_tokens=True),
        )
        answer = tokens[0].tolist()[prompt["input_ids"].shape[1] :]
        text = tokenizer.decode(answer, skip_special_tokens=True)
        messages.append({"role": "assistant", "content": text})
    print(f"\n{lt.metrics.report()}")


if __name__ == "__main__":
    main()
